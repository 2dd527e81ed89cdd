package bridge

import (
	"bytes"
	"time"
)

// poller is a Rest producer. An answer goes into the journal whole and at once, because it cannot be asked for again.
type poller struct {
	*worker
	// answer is one that the network has yet to take.
	answer []byte
}

func (p *poller) step() (rest time.Duration, err error) {
	p.setBusy(true)
	if p.answer == nil {
		if p.answer, err = p.Endpoint.Get(p.requests); err != nil {
			return 0, err
		}
	}
	if len(bytes.TrimSpace(p.answer)) > 0 {
		if err := p.post(p.answer, ""); err != nil {
			return 0, err
		}
	}
	p.answer = nil
	p.setBusy(false)
	return p.producer.Poll, nil
}
