package bridge

import (
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	pageSize = 256
	// postingSpell bounds how long requests go on before the store hears of them, and so what a crash repeats.
	postingSpell = 200 * time.Millisecond
	// rejections is how often a receiver must turn one message down for it to be set aside.
	rejections = 5
)

// delivery is a consumer.
type delivery struct {
	*worker
	documents *store.Store
	// ready is set once a file has been prepared.
	ready bool
	// unrecorded, unless 0, is the cursor of the last message that was delivered and is still in the store.
	unrecorded int64
	// rejected counts the rejections of the oldest message.
	rejected int
}

func (d *delivery) step() (time.Duration, error) {
	if err := d.record(); err != nil {
		return 0, err
	}
	if d.Endpoint == nil && !d.ready {
		if err := d.prepareFile(); err != nil {
			return 0, err
		}
		d.ready = true
	}
	more := d.network.Stored()
	page, err := d.network.Store().Messages(d.stop, d.Name, pageSize)
	if err != nil {
		return 0, fmt.Errorf("cannot read its messages from the store: %w", err)
	}
	if len(page) > 0 {
		return 0, d.deliver(page)
	}
	d.note(nil)
	select {
	case <-more:
	case <-d.stop.Done():
	}
	return 0, nil
}

// deliver gets as far into a page as it can.
func (d *delivery) deliver(page []store.Message) error {
	var messages []adapter.Message
	for _, stored := range page {
		m, err := adapter.DecodeMessage(stored.Payload)
		if err == nil && m.Fault == "" {
			messages = append(messages, m)
			continue
		}
		if len(messages) > 0 {
			break
		}
		if err != nil {
			return err
		}
		return d.setAside(stored, m, m.Fault)
	}
	sent, err := d.send(messages)
	if sent > 0 {
		d.unrecorded, d.rejected = page[sent-1].Cursor, 0
		if err := d.record(); err != nil {
			return err
		}
	}
	if _, ok := errors.AsType[adapter.RejectedError](err); ok {
		if d.rejected++; d.rejected >= rejections {
			return d.setAside(page[sent], messages[sent], fmt.Sprintf("%v, %d times", err, rejections))
		}
	}
	return err
}

func (d *delivery) send(messages []adapter.Message) (sent int, err error) {
	if d.Endpoint == nil {
		if err := d.write(messages); err != nil {
			return 0, err
		}
		return len(messages), nil
	}
	for began := time.Now(); sent < len(messages) && d.stop.Err() == nil && time.Since(began) < postingSpell; sent++ {
		if err := d.Endpoint.Send(d.requests, messages[sent]); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (d *delivery) record() error {
	if d.unrecorded == 0 {
		return nil
	}
	if err := d.network.Store().Delivered(d.writes, d.Name, d.unrecorded); err != nil {
		return fmt.Errorf("cannot tell the store what was delivered: %w", err)
	}
	d.unrecorded = 0
	return nil
}

// setAside keeps a message where an operator can read it, so that those after it can go.
func (d *delivery) setAside(stored store.Message, m adapter.Message, why string) error {
	err := d.network.Store().SetAside(d.writes, stored, store.Refusal{
		Received: time.Now(), Source: d.source(), Kind: live.SetAside, Reason: "not delivered: " + why, Record: m.Body,
	})
	if err != nil {
		return fmt.Errorf("cannot set a message aside: %w", err)
	}
	d.rejected = 0
	d.log.Warn("set aside a message that cannot be delivered; see the network's refusals")
	return nil
}
