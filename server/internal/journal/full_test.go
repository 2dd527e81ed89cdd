//go:build linux || darwin

package journal

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// TestKernelRefusesAWrite stands a limit on file size in for a full disk. The limit binds a whole process, so a child takes it.
func TestKernelRefusesAWrite(t *testing.T) {
	const variable = "PORTENT_TEST_LIMITED_JOURNAL"
	if dir := os.Getenv(variable); dir != "" {
		appendUnderLimit(t, dir)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir)
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	j, cut, err := Open(dir, Options{})
	must(t, err)
	defer j.Close()
	if cut != 0 {
		t.Errorf("the refused group left %d bytes", cut)
	}
	wantEntries(t, j, "a:1 c:3")
}

func appendUnderLimit(t *testing.T, dir string) {
	j := mustOpen(t, dir, Options{})
	must(t, j.Append(group("a:1")))
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100_000, Max: limit.Max}))
	err := j.Append([]Entry{{Head: []byte("b")}, {Body: make([]byte, 200_000)}})
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, syscall.EFBIG) || errors.Is(err, ErrInDoubt) {
		t.Fatalf("got %v", err)
	}
	must(t, j.Append(group("c:3")))
}
