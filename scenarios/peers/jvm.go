//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/portent-cep/portent/scenarios/internal/process"
)

// roomyFlags are for speed: the collector with the most throughput, and so much room that it seldom runs.
func roomyFlags() []string {
	return []string{"-XX:+UseParallelGC", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseTransparentHugePages"}
}

// tightFlags are for size: the collector with the least overhead.
func tightFlags(heapMB int) []string {
	return []string{"-XX:+UseSerialGC", fmt.Sprintf("-Xmx%dm", heapMB)}
}

// java is the one that Maven uses.
func java() string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}

func missingProgram() string {
	if _, err := exec.LookPath(java()); err != nil {
		return "Java"
	}
	if _, err := exec.LookPath("mvn"); err != nil {
		return "Maven"
	}
	return ""
}

// buildPeers returns the class path.
func buildPeers(dir string) (string, error) {
	cmd := exec.Command("mvn", "--batch-mode", "--quiet", "compile", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath")
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, said)
	}
	libraries, err := os.ReadFile(filepath.Join(dir, "target", "classpath"))
	return filepath.Join(dir, "target", "classes") + ":" + string(libraries), err
}

// jvm is a running java/peers/Peer.java.
type jvm struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
	messages bytes.Buffer
	// peakRSS is known once it has stopped.
	peakRSS int64
}

func (b *bench) startJVM(engine, workload string, flags []string) (*jvm, error) {
	// Standard output is for the answers alone.
	flags = append([]string{"-Xlog:disable", "-Xlog:all=warning:stderr", "-XX:+DisplayVMOutputToStderr", "-XX:+ExitOnOutOfMemoryError"}, flags...)
	j := &jvm{cmd: exec.Command(java(), append(flags, "-cp", b.classPath, "peers.Peer", engine, workload, b.input, b.output)...)}
	j.cmd.Stderr = &j.messages
	requests, inErr := j.cmd.StdinPipe()
	answers, outErr := j.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	j.requests, j.answers = requests, json.NewDecoder(answers)
	return j, j.cmd.Start()
}

func (j *jvm) pass(from string) (spent cost, err error) {
	if _, err = fmt.Fprintln(j.requests, from); err == nil {
		err = j.answers.Decode(&spent)
	}
	if err != nil {
		return spent, fmt.Errorf("the JVM did not answer: %w", err)
	}
	return spent, nil
}

func (j *jvm) stop() error {
	if err := errors.Join(j.requests.Close(), j.cmd.Wait()); err != nil {
		return fmt.Errorf("java: %w\n%.4000s", err, &j.messages)
	}
	j.peakRSS = process.PeakRSS(j.cmd.ProcessState)
	return nil
}
