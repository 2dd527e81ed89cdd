package journal

import (
	"path/filepath"

	"github.com/portent-cep/portent/server/internal/disk"
)

// Copy copies a journal to a new folder, and opens the copy to check it. Another process may be appending,
// but not pruning. The copy is what a crash would have left: all that was acknowledged when Copy
// began, and perhaps more. It returns the bounds of the copy.
func Copy(files disk.FS, from, to string, atLeast uint64) (first, last uint64, err error) {
	// Each segment but the last of this list is complete.
	numbers, err := extension.List(files, from)
	if err != nil {
		return 0, 0, err
	}
	if err := disk.MakeDir(files, to); err != nil {
		return 0, 0, err
	}
	for _, number := range numbers {
		name := extension.Name(number)
		if err := disk.Copy(files, filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return 0, 0, err
		}
	}
	j, _, err := Open(to, Options{AtLeast: atLeast, Files: files})
	if err != nil {
		return 0, 0, err
	}
	first, last = j.Bounds()
	return first, last, j.Close()
}
