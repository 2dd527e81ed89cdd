package live

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/source"
)

// Batch is events as they were received.
type Batch struct {
	// Body must not change afterwards.
	Body    []byte
	Options source.Options
	// File, if set, is a name that picks out one of the network's producers, for its delimiters and columns.
	File string
	// Source names who sent it.
	Source string
	// Key, if set, makes the batch apply once however often it is posted.
	Key string
	// Resume, if set, is how far the source has got with this batch. Network.Resume returns it, also after a restart.
	Resume string
	// Command, if set, is what the audit trail says of the batch.
	Command string
}

// Post returns when the batch is on disk and applied. Records that are refused are no error.
func (n *Network) Post(ctx context.Context, b Batch) (Receipt, error) {
	defer n.Busy()()
	if len(b.Key) > 255 || !utf8.ValidString(b.Key) {
		return Receipt{}, ErrBadKey
	}
	receipt, err := n.post(ctx, b)
	if err != nil && !errors.Is(err, ErrKeyReused) {
		n.ticker.interrupt()
	}
	return receipt, err
}

func (n *Network) post(ctx context.Context, b Batch) (Receipt, error) {
	r := newRequest(&entry{Kind: kindEvents, Actor: b.Source, Input: inputOf(b), Key: b.Key, Resume: b.Resume, Comment: b.Command, body: b.Body})
	if b.Key != "" {
		if receipt, repeated, err := n.claim(ctx, r); repeated || err != nil {
			return receipt, err
		}
	}
	err := n.Unavailable()
	if err == nil {
		err = n.feed.waitForRoom(ctx)
	}
	if err != nil {
		n.refuse(r, err)
		return Receipt{}, err
	}
	r.prepared = n.gauges.noteOffer(decode(r.entry, n.Rules()))
	out, err := n.submit(ctx, r)
	if err != nil {
		return Receipt{}, err
	}
	return out.receipt, nil
}

// inputOf keeps only what JSON can hold, so that a replay reads the batch in the same way.
func inputOf(b Batch) input {
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	in := input{File: valid(b.File), Format: valid(b.Options.Format), EventType: valid(b.Options.EventType), DateFormat: valid(b.Options.DateFormat)}
	for _, column := range b.Options.Columns {
		in.Columns = append(in.Columns, valid(column))
	}
	return in
}

// MoveClock runs an event clock on to a time, if that is ahead.
func (n *Network) MoveClock(ctx context.Context, until time.Time, actor string) error {
	_, err := n.submit(ctx, newRequest(&entry{Kind: kindClock, Actor: actor, Until: until.UnixMilli()}))
	return err
}

// Stop drops all state, with how far the producers have got, and refuses events until Start or the next save.
func (n *Network) Stop(ctx context.Context, actor string) error {
	_, err := n.submit(ctx, newRequest(&entry{Kind: kindStop, Actor: actor}))
	return err
}

// Start starts a network afresh if it is stopped or has failed.
func (n *Network) Start(ctx context.Context, actor string) error {
	_, err := n.submit(ctx, newRequest(&entry{Kind: kindStart, Actor: actor}))
	return err
}
