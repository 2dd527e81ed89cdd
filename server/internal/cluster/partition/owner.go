package partition

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
)

// owner is one partition's state, as far as its records have been read.
type owner struct {
	config Config
	index  int
	writer uint64
	// next is the offset of the record to come, or 0 before the first.
	next     int64
	requests assembly

	// last is the request that the worker has come to. If there is no worker, lost says why.
	last   head
	worker backstage.Worker
	lost   error
	// unsent has the last answer to each term. Only that can be awaited, so a replay sends no others.
	unsent map[uint64]message
	// given is the answer to last, for a home that asks again.
	given message
}

var (
	errGap        = errors.New("some of its requests are gone from Kafka")
	errNoParts    = errors.New("the snapshots are out of reach")
	errSuperseded = errors.New("it serves another home")
)

func newOwner(config Config, index int) *owner {
	return &owner{config: config, index: index, writer: rand.Uint64(), requests: assembly{}, lost: errGap, unsent: map[uint64]message{}}
}

// take fails if the parts are out of reach or ctx ends, and the owner is then of no more use.
func (o *owner) take(ctx context.Context, offset int64, record []byte) error {
	if offset != o.next {
		o.worker, o.lost = nil, errGap
	}
	o.next = offset + 1
	m, complete := o.requests.add(record)
	if !complete || m.term == o.last.term && m.serial <= o.last.serial {
		if complete && m.term == o.given.term && m.serial == o.given.serial {
			o.unsent[m.term] = o.given
		}
		return nil
	}
	body, err := o.serve(ctx, m)
	if errors.Is(err, errNoParts) {
		return err
	}
	answer := message{m.head, body}
	if answer.kind, answer.writer = kindAnswer, o.writer; err != nil {
		answer.kind, answer.body = kindLost, []byte(err.Error())
	}
	if o.unsent[m.term] = answer; m.term == o.last.term {
		o.given = answer
	}
	return nil
}

func (o *owner) serve(ctx context.Context, m message) (answer []byte, err error) {
	follows := m.term == o.last.term && m.serial == o.last.serial+1
	switch {
	case m.serial == 1:
		o.restart()
		clear(o.requests)
	case follows:
	case m.term == o.last.term || o.worker == nil:
		o.worker, o.lost = nil, errGap
	default:
		return nil, errSuperseded
	}
	switch o.last = m.head; {
	case m.kind == kindLoad || m.kind == kindSave && o.worker == nil:
		err = o.load(ctx, m.position)
	case o.worker == nil:
		err = o.lost
	case m.kind == kindSave:
		part := o.worker.Save()
		err = o.withParts(ctx, "save a partition", func() error { return o.config.Parts.Put(ctx, m.position, o.index, part) })
	default:
		answer, err = o.worker.Answer(m.body)
	}
	if err != nil {
		o.worker, o.lost = nil, err
	}
	return answer, err
}

// withParts tries for as long as a server may be silent. Another server may fare better.
func (o *owner) withParts(ctx context.Context, what string, try func() error) error {
	patience, cancel := context.WithTimeout(ctx, o.config.SessionTimeout)
	defer cancel()
	if o.config.persist(patience, what, try) != nil {
		return errNoParts
	}
	return nil
}

func (o *owner) restart() {
	o.worker = engine.Worker(backstage.Pass{}, backstage.Share{Index: o.index, Of: o.config.Count}, o.config.Kinds, o.config.Options)
}

func (o *owner) load(ctx context.Context, position uint64) error {
	var part []byte
	var missing bool
	err := o.withParts(ctx, "load a partition", func() (err error) {
		part, err = o.config.Parts.Get(ctx, position, o.index)
		if missing = errors.Is(err, fs.ErrNotExist); missing {
			return nil
		}
		return err
	})
	if missing {
		return fmt.Errorf("its part of the snapshot at entry %d is missing", position)
	}
	o.restart()
	o.worker.Load(part)
	return err
}
