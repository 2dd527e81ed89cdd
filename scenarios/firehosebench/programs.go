package main

import (
	"bufio"
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/udp"
	"github.com/portent-cep/portent/scenarios/firehose"
	"github.com/portent-cep/portent/scenarios/internal/process"
)

//go:embed shim/shim.c
var shimSource []byte

// programs has the paths of all that is run. rules is a folder, as reference is.
type programs struct{ reference, shim, portent, rules string }

func compiler() string { return cmp.Or(os.Getenv("CC"), "cc") }

func whySkipped(c config) string {
	switch _, err := exec.LookPath(compiler()); {
	case c.reference == "":
		return "no reference was given with -reference"
	case runtime.GOOS != "linux":
		return "the reference is measured only on Linux"
	case err != nil:
		return "there is no C compiler for the shim that feeds the reference"
	}
	return ""
}

func prepare(c config, dir string) (p programs, err error) {
	p = programs{shim: filepath.Join(dir, "shim.so"), portent: c.portent}
	if p.reference, err = filepath.Abs(c.reference); err != nil {
		return p, err
	}
	for _, stream := range c.streams {
		if _, err := exec.LookPath(filepath.Join(p.reference, "anomaly"+string(stream))); err != nil {
			return p, fmt.Errorf("-reference must be a directory with the programs anomaly1, anomaly2 and anomaly3: %w", err)
		}
	}
	compile := exec.Command(compiler(), "-O2", "-shared", "-fPIC", fmt.Sprint("-DWANTED_BUFFER=", udp.WantedBuffer), "-o", p.shim, "-x", "c", "-")
	compile.Stdin = bytes.NewReader(shimSource)
	if said, err := compile.CombinedOutput(); err != nil {
		return p, fmt.Errorf("%s: %w\n%s", compile, err, said)
	}
	fraud, err := process.FraudRulesPath()
	if p.rules = filepath.Dir(fraud); err == nil && p.portent == "" {
		p.portent, err = process.Build(dir)
	}
	return p, err
}

// analytic is one side's program for one stream.
type analytic struct {
	name string
	// command reads a file or, for an empty path, listens on a free port of loopback.
	command func(path string) *exec.Cmd
	read    func(out, messages string) (result, error)
}

// sides passes any flags to the reference.
func (p programs) sides(stream int, flags ...string) [2]analytic {
	reference := func(path string) *exec.Cmd {
		cmd := process.Command(filepath.Join(p.reference, fmt.Sprint("anomaly", stream)), append(flags, "0")...)
		if cmd.Env = append(cmd.Environ(), "LD_PRELOAD="+p.shim); path != "" {
			cmd.Env = append(cmd.Env, "FIREHOSE_FILE="+path)
		}
		return cmd
	}
	portent := func(path string) *exec.Cmd {
		return process.Command(p.portent, "run", filepath.Join(p.rules, fmt.Sprintf("firehose-%d.json", stream)), cmp.Or(path, "--udp=127.0.0.1:0"))
	}
	return [2]analytic{{"the reference", reference, readReference}, {"Portent", portent, readPortent}}
}

// hastySides are the third analytic's with a verdict at the second value, flagged unless both are 1.
// At the 24th there would be none to compare before some 730,000 packets.
func (p programs) hastySides(dir string) ([2]analytic, error) {
	const name = "firehose-3.json"
	source, err := os.ReadFile(filepath.Join(p.rules, name))
	if err == nil {
		hasty := strings.NewReplacer("values = 24", "values = 2", "ones <= 4", "ones <= 1").Replace(string(source))
		p.rules, err = dir, os.WriteFile(filepath.Join(dir, name), []byte(hasty), 0o600)
	}
	return p.sides(firehose.TwoLevel, "-t", "2", "-m", "1"), err
}

// sender feeds a program that listens at an address, until it has ended.
type sender func(address string, ended <-chan struct{}) error

// patience is far longer than any run that works.
const patience = 10 * time.Minute

// run takes a path or a sender.
func (a analytic) run(path string, send sender) (result, error) {
	var out, messages strings.Builder
	cmd := a.command(path)
	cmd.Stdout = &out
	pipe, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return result{}, err
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	said := bufio.NewReader(io.TeeReader(pipe, &messages))
	first, _ := said.ReadString('\n')
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(io.Discard, said)
	}()
	if address, ok := strings.CutPrefix(first, "listening for datagrams at "); ok {
		err = send(strings.TrimSpace(address), ended)
	} else if send != nil {
		err = errors.New("it did not say where it listens")
	}
	if err != nil {
		_ = cmd.Process.Kill()
	}
	<-ended
	if err = cmp.Or(err, cmd.Wait()); err != nil {
		return result{}, fmt.Errorf("%s: %w\n%.2000s", cmd, err, &messages)
	}
	r, err := a.read(out.String(), messages.String())
	r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return r, err
}
