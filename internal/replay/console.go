package replay

import (
	"io"
	"sync"
	"time"
)

// Terminal describes the terminal that messages go to.
type Terminal struct {
	Now func() time.Time
	// ShowsOutput is set when the derived events appear there too.
	ShowsOutput bool
}

const (
	progressInterval = 200 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// console prints messages and, on a terminal, one line of progress that gives way
// to all other text.
type console struct {
	w        io.Writer
	terminal *Terminal
	started  time.Time
	drawn    time.Time

	// mu orders the output's goroutine and the run's on the screen.
	mu      sync.Mutex
	showing bool
}

func newConsole(w io.Writer, terminal *Terminal) *console {
	c := &console{w: w, terminal: terminal}
	if terminal != nil {
		c.started = terminal.Now()
		c.drawn = c.started
	}
	return c
}

// print drops an error, since there is nowhere left to report it.
func (c *console) print(text string) { _, _ = c.write(c.w, []byte(text)) }

func (c *console) write(w io.Writer, lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.showing {
		_, _ = io.WriteString(c.w, eraseLine)
		c.showing = false
	}
	return w.Write(lines)
}

// progressDue reports whether it is time for showProgress.
func (c *console) progressDue() bool {
	return c.terminal != nil && c.terminal.Now().Sub(c.drawn) >= progressInterval
}

func (c *console) showProgress(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, _ = io.WriteString(c.w, eraseLine+line)
	c.showing, c.drawn = true, c.terminal.Now()
}

// elapsed is 0 without a terminal, so that a script sees the same text on every run.
func (c *console) elapsed() time.Duration {
	if c.terminal == nil {
		return 0
	}
	return c.terminal.Now().Sub(c.started)
}

// guard returns a writer to out that keeps clear of the progress line.
func (c *console) guard(out io.Writer) io.Writer {
	if c.terminal == nil || !c.terminal.ShowsOutput {
		return out
	}
	return guardedWriter{c, out}
}

type guardedWriter struct {
	console *console
	out     io.Writer
}

func (g guardedWriter) Write(lines []byte) (int, error) { return g.console.write(g.out, lines) }
