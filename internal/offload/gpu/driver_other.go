//go:build !linux || !(amd64 || arm64)

package gpu

import "fmt"

func loadDriver(string) (*driver, error) {
	return nil, fmt.Errorf("%w: NVIDIA's driver is loaded only on 64-bit Linux", ErrAbsent)
}
