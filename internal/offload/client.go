package offload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/pairwise"
)

// DefaultTimeout is that of Options.
const DefaultTimeout = 10 * time.Second

const (
	greetingTimeout = 3 * time.Second
	// A pause doubles until a window succeeds, so a device that greets but never finishes costs little.
	maxDoublings = 6
	maxIdle      = 4
	// Under worthSending steps for each sample, or leastWork in all, a window is computed sooner than it is sent.
	worthSending = 200
	leastWork    = 20e6
)

// Options say how a Client deals with its server.
type Options struct {
	// Timeout bounds the time that one window waits for the server.
	Timeout time.Duration
	// Pause comes between a failure and the first call after it. The default is a second.
	Pause time.Duration
	// Greeted, if set, hears how the first call went, and of each later one that succeeds.
	Greeted func(Identity, error)
}

// Client is the pairwise.Device at an address. After a failure it serves nothing until it has reached the
// server again, which it tries in the background, so windows do not wait for a server that is gone.
type Client struct {
	address string
	options Options
	ctx     context.Context
	stop    context.CancelFunc
	mending sync.WaitGroup

	mu       sync.Mutex
	identity Identity
	up       bool
	failures int
	idle     []*conn
}

// Dial calls a server, and if that fails keeps trying until Close.
func Dial(address string, options Options) *Client {
	options.Timeout, options.Pause = cmp.Or(options.Timeout, DefaultTimeout), cmp.Or(options.Pause, time.Second)
	if options.Greeted == nil {
		options.Greeted = func(Identity, error) {}
	}
	c := &Client{address: address, options: options}
	c.ctx, c.stop = context.WithCancel(context.Background())
	if err := c.revive(); err != nil {
		options.Greeted(Identity{}, c.plainly(err))
		c.mending.Go(c.mend)
	}
	return c
}

// Close hangs up, and fails the windows that are under way.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.retire()
	c.mu.Unlock()
	c.mending.Wait()
}

// Name is the implementation that the server last named.
func (c *Client) Name() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identity.Name
}

func (c *Client) isUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.up
}

// Serves takes the windows that ask for this kind of device, and for pairwise.Auto the large ones if it is fast.
func (c *Client) Serves(implementation string, w *pairwise.Window) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if implementation != pairwise.Auto {
		return c.up && implementation == c.identity.Name
	}
	stepsPerSample := float64(w.Pairs()) / float64(w.Series)
	if w.Measure.Binned() {
		stepsPerSample *= 20 // a processor counts that much more slowly than it multiplies
	}
	return c.up && c.identity.Fast && stepsPerSample >= worthSending && stepsPerSample*float64(w.Samples()) >= leastWork
}

// Screen has the server compute a window.
func (c *Client) Screen(w *pairwise.Window, sink pairwise.Sink) (err error) {
	call := call{window: w, sink: sink, deadline: time.Now().Add(c.options.Timeout)}
	line := c.takeIdle()
	if line != nil {
		err = call.make(c.ctx, line)
	}
	if err != nil && !call.answered && !errors.Is(err, os.ErrDeadlineExceeded) {
		// The server may have closed it, or been restarted, while it was idle.
		line.Close()
		line = nil
	}
	if line == nil {
		if line, err = c.connect(); err == nil {
			err = call.make(c.ctx, line)
		}
	}
	c.settle(line, err)
	return c.plainly(err)
}

func (c *Client) takeIdle() (line *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		line, c.idle = c.idle[last], c.idle[:last]
	}
	return line
}

// settle keeps a connection that has done its work, or else rests the server. A refusal is of one window, and no reason for that.
func (c *Client) settle(line *conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sound := err == nil || line != nil && errors.As(err, new(refusal))
	if sound {
		c.failures = 0
	} else if c.up {
		c.retire()
		c.mending.Go(c.mend)
	}
	if sound && c.up && len(c.idle) < maxIdle {
		c.idle = append(c.idle, line)
	} else if line != nil {
		line.Close()
	}
}

func (c *Client) retire() {
	for _, line := range c.idle {
		line.Close()
	}
	c.up, c.idle = false, nil
}

func (c *Client) mend() {
	for {
		c.mu.Lock()
		pause := c.options.Pause << min(c.failures, maxDoublings)
		c.failures++
		c.mu.Unlock()
		select {
		case <-c.ctx.Done():
			return
		case <-time.After(pause):
		}
		if c.revive() == nil {
			return
		}
	}
}

func (c *Client) revive() error {
	line, err := c.connect()
	if err != nil {
		return err
	}
	c.mu.Lock()
	if c.up, c.idle = true, append(c.idle, line); c.ctx.Err() != nil {
		c.retire()
	}
	identity := c.identity
	c.mu.Unlock()
	c.options.Greeted(identity, nil)
	return nil
}

func (c *Client) connect() (*conn, error) {
	ctx, cancel := context.WithTimeout(c.ctx, min(greetingTimeout, c.options.Timeout))
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, err
	}
	line, unwatch := newConn(socket), context.AfterFunc(ctx, func() { socket.Close() })
	identity, err := line.greet()
	if !unwatch() {
		err = errors.New("it did not answer the greeting")
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity = identity
	return line, nil
}

func (c *Client) plainly(err error) error {
	var network *net.OpError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &network) && network.Op == "dial":
		err = network.Err
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("it took more than %v", c.options.Timeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), network != nil:
		err = errors.New("the connection was lost")
	}
	return fmt.Errorf("portent-accel at %s: %w", c.address, err)
}
