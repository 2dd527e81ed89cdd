package fpga

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	design "github.com/portent-cep/portent/fpga"
)

// ErrNoVerilator means that the simulator has not been built, and cannot be.
var ErrNoVerilator = errors.New("simulating the design takes Verilator, make and a C++ compiler; on Debian, apt install verilator make g++")

// Bench says how the design is simulated. The zero value is the design as it is placed on an iCE40.
type Bench struct {
	// Wide makes the link bring a whole command at a clock, in place of a byte.
	Wide bool
	// Stall makes both ends of the link hesitate at random.
	Stall bool
}

// Simulator is a Host whose design runs under Verilator, clock by clock, in a process of its own.
type Simulator struct {
	*Host
	process *exec.Cmd
	input   io.Closer
}

// Start runs the design. The first call on a machine compiles it, into the user's cache.
func (b Bench) Start(ctx context.Context) (*Simulator, error) {
	program, err := b.build(ctx)
	if err != nil {
		return nil, err
	}
	return b.run(ctx, program)
}

func (b Bench) run(ctx context.Context, program string) (s *Simulator, err error) {
	process := exec.CommandContext(ctx, program)
	if b.Stall {
		process.Args = append(process.Args, "stall")
	}
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return nil, err
	}
	s = &Simulator{process: process, input: input}
	s.Host, err = Attach(struct {
		io.Reader
		io.Writer
	}{output, input})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close ends the simulation.
func (s *Simulator) Close() error {
	s.input.Close()
	return s.process.Wait()
}

func (b Bench) build(ctx context.Context) (program string, err error) {
	linkBytes := 1
	if b.Wide {
		linkBytes = 4
	}
	files, _ := fs.Glob(design.Sources, "*.v")
	files = append(files, "bench/bench.cpp")
	arguments := append([]string{
		"--cc", "--exe", "--build", "-j", "2", "-O3", "--x-initial", "unique", "-Wno-fatal", "--Mdir", ".", "-o", "simulator",
		"-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O0", "--top-module", "correlator", fmt.Sprint("-GLINK_BYTES=", linkBytes),
	}, files...)

	hash := sha256.New()
	fmt.Fprintln(hash, arguments)
	for _, name := range files {
		text, _ := design.Sources.ReadFile(name)
		hash.Write(text)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep the simulator: %w", err)
	}
	program = filepath.Join(cache, "portent", fmt.Sprintf("fpga-sim-%x", hash.Sum(nil)[:8]))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	return program, verilate(ctx, arguments, program)
}

func verilate(ctx context.Context, arguments []string, program string) error {
	for _, tool := range []string{"verilator", "make"} {
		if _, err := exec.LookPath(tool); err != nil {
			return ErrNoVerilator
		}
	}
	// Not in the cache, whose path may have a space, which make cannot bear.
	folder, err := os.MkdirTemp("", "portent-fpga-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := os.CopyFS(folder, design.Sources); err != nil {
		return err
	}
	verilator := exec.CommandContext(ctx, "verilator", arguments...)
	verilator.Dir = folder
	if output, err := verilator.CombinedOutput(); err != nil {
		return fmt.Errorf("verilator: %w\n%s", err, output)
	}
	return install(filepath.Join(folder, "simulator"), program)
}

// install lets no other process see half a program.
func install(from, to string) error {
	code, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	draft := fmt.Sprint(to, ".", os.Getpid())
	if err := os.WriteFile(draft, code, 0o700); err != nil {
		return err
	}
	return os.Rename(draft, to)
}
