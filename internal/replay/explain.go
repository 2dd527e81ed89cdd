package replay

import (
	"errors"
	"io"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
)

// Past is some inputs, which an explanation may replay several times, each as Run would.
type Past struct {
	network *epn.Network
	options Options
	inputs  []*frozenInput
	// messages hears only of the first replay.
	messages io.Writer
	failed   bool
}

// NewPast copies the inputs that can be read only once. Close it.
func NewPast(network *epn.Network, inputs []string, streams Streams, options Options) (*Past, error) {
	p := &Past{network: network, options: options, messages: streams.Messages}
	for _, name := range inputs {
		input, err := freeze(name, streams.In)
		if err != nil {
			p.Close()
			return nil, CannotRead(name, err)
		}
		p.inputs = append(p.inputs, input)
	}
	return p, nil
}

// Close removes the copies.
func (p *Past) Close() {
	for _, input := range p.inputs {
		input.remove()
	}
}

// Failed reports whether some input was not handled in full.
func (p *Past) Failed() bool { return p.failed }

var errHeardEnough = errors.New("the explanation has all that it needs")

// Replay always runs the whole network, since that decides where the clock stops.
func (p *Past) Replay(pass *explain.Pass) error {
	network := (*model.Sealed)(p.network).Open()
	report := newReport(Streams{Messages: p.messages})
	p.messages, pass.Survey = io.Discard, true
	r := &tracedRun{pass: pass, applier: &applier{
		engine: engine.New(p.network, engine.Options{Shards: 1, OnFault: report.fault, Backstage: backstage.Options{Trace: pass}}),
		out:    &output{}, consumers: startConsumers(nil, report),
		report: report, options: p.options, rejectLate: network.Time.RejectLate, latest: explain.Earliest,
	}}
	defer r.consumers.close()
	r.engine.SetTables(p.options.Tables)
	r.emit = func(derived []*epn.Event) error {
		report.Derived += int64(len(derived))
		return nil
	}
	first, closeStages := newStages(r, report, network, p.options.Sort)
	defer closeStages()
	if p.options.Sort {
		first.(*stamper).next.(*sorter).keepsPlaces = true
	}
	reader := inputReader{network: network, options: p.options.Source, next: first, report: report}
	var err error
	for i := 0; i < len(p.inputs) && err == nil; i++ {
		err = p.inputs[i].read(&reader)
	}
	if err == nil {
		err = first.end()
	}
	if err == nil {
		report.finish(r.engine.Stats(), nil)
	}
	if p.failed = p.failed || report.Failed(); errors.Is(err, errHeardEnough) {
		return nil
	}
	return err
}

// tracedRun is the last stage of a replay.
type tracedRun struct {
	*applier
	pass *explain.Pass
}

func (r *tracedRun) take(s span) error {
	r.pass.Read(backstage.Of(r.engine).Progress().Arrived+1, explain.Place{File: place{input: s.input}.String()}, s.lines)
	if err := r.applier.take(s); err != nil {
		return err
	}
	if r.pass.Done() {
		return errHeardEnough
	}
	return nil
}
