package disk

import (
	"fmt"
	"strconv"
	"strings"
)

// Numbered is the extension of files that are named by a number, so that they sort by it.
type Numbered string

// Name returns the name of the file with a number.
func (n Numbered) Name(number uint64) string { return fmt.Sprintf("%020d%s", number, n) }

// Number is the inverse of Name.
func (n Numbered) Number(name string) (uint64, bool) {
	number, err := strconv.ParseUint(strings.TrimSuffix(name, string(n)), 10, 64)
	return number, err == nil && name == n.Name(number)
}

// Has reports whether Name gives such a name.
func (n Numbered) Has(name string) bool {
	_, ok := n.Number(name)
	return ok
}

// List returns the numbers of such files in a folder, rising.
func (n Numbered) List(files FS, dir string) ([]uint64, error) {
	names, err := files.List(dir)
	var numbers []uint64
	for _, name := range names {
		if number, ok := n.Number(name); ok {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}
