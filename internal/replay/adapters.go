package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

// Adapters are those of a network that a run uses.
type Adapters struct {
	producers []*adapter.Producer
	consumers []*adapter.Consumer
	// unsupported are left out, with a warning.
	unsupported []string
	pause       func(time.Duration)
}

// FindAdapters takes the consumers of a network that was read from the file rules and,
// if asked, its producers. It lists all that cannot work, and changes no file.
func FindAdapters(network *model.Network, rules string, inputs []string, producers bool) (*Adapters, error) {
	found := &Adapters{pause: time.Sleep}
	var errs []error
	usable := func(role string, a *adapter.Adapter) bool {
		if errors.Is(a.Inactive, adapter.ErrUnsupported) {
			found.unsupported = append(found.unsupported, fmt.Sprintf("%s %q is inactive: Portent has no %s adapter", role, a.Name, a.Type))
		} else if a.Inactive != nil {
			errs = append(errs, fmt.Errorf("%s %q: %w", role, a.Name, a.Inactive))
		}
		return a.Inactive == nil
	}
	read := append([]string{rules}, inputs...)
	for _, p := range adapter.Producers(network) {
		if !producers {
			break
		}
		if p.Inactive == nil && p.Path != "" {
			p.Inactive, read = checkInput(p.Path), append(read, p.Path)
		}
		if usable("producer", &p.Adapter) {
			found.producers = append(found.producers, p)
		}
	}
	if producers && len(found.producers)+len(errs) == 0 {
		errs = append(errs, errors.New("the network has no producer that can run; name an input"))
	}
	for _, c := range adapter.Consumers(network) {
		if c.Inactive == nil && slices.ContainsFunc(read, func(name string) bool { return sameFile(name, c.Path) }) {
			c.Inactive = fmt.Errorf("it would empty %q, which this run reads", c.Path)
		}
		if usable("consumer", &c.Adapter) {
			found.consumers = append(found.consumers, c)
		}
	}
	return found, errors.Join(errs...)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if a == StandardInput {
		first, err = os.Stdin.Stat()
	}
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

const (
	attempts   = 5
	firstRetry = 200 * time.Millisecond
)

// insist repeats a request until it works, is rejected, or has had its attempts.
func (a *Adapters) insist(request func(context.Context) error) error {
	for n, wait := 1, firstRetry; ; n, wait = n+1, 2*wait {
		err := request(context.Background())
		if _, rejected := errors.AsType[adapter.RejectedError](err); err == nil || rejected {
			return err
		}
		if n == attempts {
			return fmt.Errorf("%w (tried %d times)", err, attempts)
		}
		a.pause(wait)
	}
}

// produce reads a file to its end, or one answer of a URL.
func (r *inputReader) produce(p *adapter.Producer) error {
	r.producer = p.Input()
	if p.Endpoint == nil {
		return r.readFile(p.Path)
	}
	name := fmt.Sprintf("producer %q", p.Name)
	var answer []byte
	err := r.adapters.insist(func(ctx context.Context) (err error) {
		answer, err = p.Endpoint.Get(ctx)
		return err
	})
	if err != nil {
		r.report.unreadable(name, err)
		return nil
	}
	return r.readStream(name, bytes.NewReader(answer))
}

// CheckOptions refuses those that describe inputs, if there are none.
func CheckOptions(inputs []string, o source.Options) error {
	if len(inputs) == 0 && (o.Format+o.EventType+o.DateFormat != "" || o.Columns != nil) {
		return errors.New("--format, --event-type, --columns and --date-format are for named inputs; a producer has its own properties")
	}
	return nil
}
