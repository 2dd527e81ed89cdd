//go:build unix

package process

import (
	"os"
	"runtime"
	"syscall"
)

// PeakRSS is the most memory that a child had resident, in bytes. On Linux it is never
// less than its parent's peak when the child began.
func PeakRSS(ended *os.ProcessState) int64 {
	peak := ended.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
