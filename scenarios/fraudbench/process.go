//go:build unix

package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// allCores leaves GOMAXPROCS and --shards as a user would.
const allCores = 0

// usage is what one measurement cost. cpu is user and system time, on all threads.
type usage struct {
	cpu, wall time.Duration
	peakRSS   int64
}

func cpuTime(u *syscall.Rusage) time.Duration {
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

func peakRSS(u *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return u.Maxrss
	}
	return u.Maxrss << 10
}

// run measures one whole `portent run` into b.output, and returns its line of counts.
func (b *bench) run(input string, cores int) (cost usage, summary string, err error) {
	output, err := os.Create(b.output)
	if err != nil {
		return usage{}, "", err
	}
	defer output.Close()
	var messages strings.Builder
	cmd := exec.Command(b.portent, "run", b.network, input)
	cmd.Stdout, cmd.Stderr = output, &messages
	if cores != allCores {
		cmd.Args = append(cmd.Args, "--shards", strconv.Itoa(cores))
		cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	}
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, "", fmt.Errorf("%s: %w\n%.2000s", cmd, err, &messages)
	}
	used := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	cost = usage{cpu: cpuTime(used), wall: time.Since(started), peakRSS: peakRSS(used)}

	// A run that skipped some of the work must not pass for a fast one.
	if strings.Contains(messages.String(), "\n  rule ") {
		return usage{}, "", fmt.Errorf("%s: a rule did not do all its work:\n%.2000s", cmd, &messages)
	}
	for line := range strings.Lines(messages.String()) {
		if strings.HasPrefix(line, strconv.Itoa(b.Events)+" event") && strings.Contains(line, " read, 0 refused, 0 late,") {
			return cost, strings.TrimSpace(line), nil
		}
	}
	return usage{}, "", fmt.Errorf("%s did not handle all %d events:\n%.2000s", cmd, b.Events, &messages)
}

// verify demands the same bytes from every shard count. It also warms the page cache.
func (b *bench) verify(input string) (summary string, peakRSS int64, err error) {
	var want []byte
	for _, cores := range []int{allCores, 1, 2, 4} {
		cost, counts, err := b.run(input, cores)
		if err != nil {
			return "", 0, err
		}
		got, err := hashFile(b.output)
		switch {
		case err != nil:
			return "", 0, err
		case cores == allCores:
			want, summary, peakRSS = got, counts, cost.peakRSS
		case !bytes.Equal(got, want):
			return "", 0, fmt.Errorf("the output for %s changes with --shards %d", input, cores)
		}
	}
	return summary, peakRSS, nil
}

func hashFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
