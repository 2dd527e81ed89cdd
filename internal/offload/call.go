package offload

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/internal/pairwise"
)

func (c *conn) greet() (Identity, error) {
	if err := c.send(kindHello, greeting()); err != nil {
		return Identity{}, err
	}
	_, payload, err := c.receive(kindHello)
	if errors.Is(err, errFraming) {
		err = fmt.Errorf("another program seems to listen there, for %w", err)
	}
	if err != nil {
		return Identity{}, err
	}
	return decodeIdentity(payload)
}

// call is a client's part in one window.
type call struct {
	window   *pairwise.Window
	sink     pairwise.Sink
	deadline time.Time
	// answered says that the server has got the window, which then cannot be sent again.
	answered bool
}

func (c *call) make(ctx context.Context, line *conn) error {
	defer context.AfterFunc(ctx, func() { line.Close() })()
	_ = line.SetDeadline(c.deadline)
	if err := line.sendWindow(c.window, c.sink.Cut()); err != nil {
		return err
	}
	var batch []pairwise.Pair
	for received := uint64(0); ; {
		k, payload, err := line.receive(kindPairs, kindEnd)
		c.answered = c.answered || err == nil || errors.Is(err, errFraming) || errors.As(err, new(refusal))
		if err != nil {
			return err
		}
		if k == kindEnd {
			var sent uint64
			if err = unpack(payload, &sent); err == nil && sent != received {
				err = fmt.Errorf("%w: %d of %d pairs arrived", errFraming, received, sent)
			}
			return err
		}

		var tolerance float64
		if batch, tolerance, err = decodePairs(batch[:0], payload); err != nil {
			return err
		}
		if received += uint64(len(batch)); received > uint64(c.window.Pairs()) {
			return errors.New("it sent more pairs than the window has")
		}
		// The time that the sink takes is not the server's.
		began := time.Now()
		c.sink.Offer(batch, tolerance)
		c.deadline = c.deadline.Add(time.Since(began))
		_ = line.SetDeadline(c.deadline)
		if err := line.send(kindCut, pack(encodeCut(c.sink.Cut()))); err != nil {
			return err
		}
	}
}
