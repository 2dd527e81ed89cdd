//go:build amd64 || arm64

package gpu

import (
	"fmt"

	"github.com/ebitengine/purego"
)

func loadDriver(path string) (*driver, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return nil, fmt.Errorf("%w: NVIDIA's driver is not installed (%w)", ErrAbsent, err)
	}
	d := new(driver)
	for name, function := range d.symbols() {
		address, err := purego.Dlsym(library, name)
		if err != nil {
			return nil, fmt.Errorf("NVIDIA's driver is too old: %w", err)
		}
		purego.RegisterFunc(function, address)
	}
	return d, nil
}
