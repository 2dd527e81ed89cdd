// Package process builds the real portent, and runs it as a server on a free port of the loopback address.
package process

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const module = "github.com/portent-cep/portent"

// Build compiles portent into a folder, and returns the program's path.
func Build(dir string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "portent"))
	if err == nil {
		_, err = goTool("build", "-o", binary, module+"/cmd/portent")
	}
	return binary, err
}

// Root returns the repository's folder.
func Root() (string, error) { return goTool("list", "-m", "-f", "{{.Dir}}", module) }

// FraudRulesPath returns where the shipped fraud network lies.
func FraudRulesPath() (string, error) {
	root, err := Root()
	return filepath.Join(root, "rules", "fraud.json"), err
}

// FraudRules returns the shipped fraud network, with the given text as its epn.time.
func FraudRules(time string) ([]byte, error) {
	path, err := FraudRulesPath()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document map[string]map[string]json.RawMessage
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	document["epn"]["time"] = json.RawMessage(time)
	return json.Marshal(document)
}

func goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s, which must run inside the repository: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Command is exec.Command without the variables that would point portent at somebody's own data.
func Command(binary string, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PORTENT_") })
	return cmd
}

// Server is one run of "portent serve".
type Server struct {
	// Client's URL is set once Listening is closed.
	Client
	// Each of these is closed when the server gets that far.
	Listening, Ready, Ended chan struct{}

	cmd *exec.Cmd
	mu  sync.Mutex
	log strings.Builder
}

// Launch starts a server on a data folder, and does not wait for it.
func Launch(binary, data string, flags ...string) (*Server, error) {
	s := &Server{Listening: make(chan struct{}), Ready: make(chan struct{}), Ended: make(chan struct{})}
	s.cmd = Command(binary, append([]string{"serve", "--listen", "127.0.0.1:0", "--log-format", "json", "--data", data}, flags...)...)
	log, err := s.cmd.StderrPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		for lines, err := bufio.NewReader(log), error(nil); err == nil; {
			var line []byte
			line, err = lines.ReadBytes('\n')
			s.hear(line)
		}
		_ = s.cmd.Wait() // Wait gives the status.
		close(s.Ended)
	}()
	return s, nil
}

func (s *Server) hear(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log.Write(line)
	var entry struct{ Msg, URL string }
	_ = json.Unmarshal(line, &entry) // The last words of a server that fails are plain text.
	switch entry.Msg {
	case "listening":
		s.URL = entry.URL
		close(s.Listening)
	case "ready":
		close(s.Ready)
	}
}

// Start is Launch, but waits until the server is ready.
func Start(binary, data string, flags ...string) (*Server, error) {
	s, err := Launch(binary, data, flags...)
	if err == nil && !s.Reaches(s.Ready) {
		return nil, fmt.Errorf("the server did not start:\n%s", s.Log())
	}
	return s, err
}

// Reaches waits for Listening or Ready, and is false if the server ends without.
func (s *Server) Reaches(stage chan struct{}) bool {
	select {
	case <-stage:
		return true
	case <-s.Ended:
	}
	select {
	case <-stage:
		return true
	default:
		return false
	}
}

// ID returns the process's.
func (s *Server) ID() int { return s.cmd.Process.Pid }

// Log returns all that the server has written to standard error.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// Wait returns the exit status, which is -1 after a signal that was not caught.
func (s *Server) Wait() int {
	<-s.Ended
	return s.cmd.ProcessState.ExitCode()
}

// Kill sends SIGKILL, unless the server has ended, and then waits.
func (s *Server) Kill() int { return s.end(syscall.SIGKILL) }

// Stop is Kill with SIGTERM.
func (s *Server) Stop() int { return s.end(syscall.SIGTERM) }

func (s *Server) end(signal os.Signal) int {
	_ = s.cmd.Process.Signal(signal)
	return s.Wait()
}
