package engine

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/wire"
)

// Worker is for Portent's own server. No other program can call it.
func Worker(_ backstage.Pass, share backstage.Share, kinds []epn.Kinds, options Options) backstage.Worker {
	options.Shards, options.OnFault, options.Backstage = 1, nil, backstage.Options{Share: share}
	return &worker{kinds: kinds, options: options}
}

// worker obeys a remote's orders with an engine that has one lane for each unit, and never runs a round by itself.
type worker struct {
	kinds   []epn.Kinds
	options Options
	// engine is nil until an order names the network. part is what Load gave meanwhile.
	engine *Engine
	part   []byte
	book   stepBook
}

func (w *worker) Load(part []byte) { w.engine, w.part = nil, part }

func (w *worker) Save() []byte {
	if w.engine == nil {
		return w.part
	}
	w.engine.endSuppressions()
	return w.engine.Snapshot()
}

func (w *worker) Answer(request []byte) (answer []byte, err error) {
	var results wire.Writer
	defer func() {
		if cause := recover(); cause != nil {
			w.Load(nil)
			results.Bytes = nil
			results.Text(fmt.Sprintf("a fault in Portent itself: %v\n%s", cause, debug.Stack()))
			answer, err = results.Bytes, nil
		}
	}()
	results.Text("")
	from := &wire.Reader{Bytes: request}
	watermark, numbered := from.Int(), from.Uint()
	for len(from.Bytes) > 0 && err == nil {
		if w.engine != nil {
			w.engine.intake.watermark, w.engine.intake.numbered = watermark, numbered
		}
		err = w.obey(order(from.Uint()), from, &results)
	}
	return results.Bytes, errors.Join(err, from.Err)
}

func (w *worker) obey(o order, from *wire.Reader, results *wire.Writer) error {
	e := w.engine
	switch {
	case o == orderResume && e != nil:
		from.Block()
		from.Uint()
		readSettings(from)
		return nil
	case o == orderOpen || o == orderResume || o == orderChange && e != nil:
		return w.adopt(o, from)
	case e == nil:
		return errors.New("the partition has no state to go on from")
	}
	switch o {
	case orderStart:
		startup, rules := &step{time: from.Int(), input: from.Uint()}, make([]*plan.Rule, from.Count())
		for i := range rules {
			rules[i] = e.plan.Rules[from.Below(len(e.rules))]
		}
		e.start(startup, rules)
	case orderTables:
		change, err := table.ReadChange(from.Block())
		if err != nil {
			return err
		}
		e.SetTables((*epn.Tables)(e.tables.Follow(change)))
	case orderRanks:
		e.lanes[from.Below(len(e.lanes))].takeRanks(from)
	case orderRun:
		var result wire.Writer
		run := &wire.Reader{Bytes: from.Block()}
		e.lanes[run.Below(len(e.lanes))].answerRun(run, &w.book, &result)
		results.Block(result.Bytes)
		return run.Err
	case orderReport:
		for _, l := range e.lanes {
			if !l.elsewhere {
				l.writeReport(results)
			}
		}
	case orderSection:
		var saved wire.Writer
		saveRule(e.rules[from.Below(len(e.rules))], &saved)
		results.Block(saved.Bytes)
	case orderClock:
		e.answerSurvey(from, results)
	case orderHoldings:
		e.answerHoldings(from, results)
	default:
		from.Require(false)
	}
	return nil
}

// adopt takes the network that an order names.
func (w *worker) adopt(o order, from *wire.Reader) (err error) {
	network, problems := epn.Load(from.Block(), w.kinds...)
	if network == nil {
		return fmt.Errorf("the rules do not load on this server, which may run another version of Portent: %s", problems[0].Message)
	}
	wanted := from.Uint()
	network = (*epn.Network)(model.Seal((*model.Sealed)(network).Open().Adjusted(readSettings(from))))
	switch o {
	case orderOpen:
		w.engine = New(network, w.options)
	case orderResume:
		if w.engine, err = Restore(network, w.part, w.options); err == nil {
			w.engine.intake.held = nil
		}
	default:
		w.engine, err = w.change(network, &wire.Reader{Bytes: from.Block()})
	}
	if w.part = nil; err == nil && fingerprint(w.engine.plan) != wanted {
		w.engine, err = nil, errors.New("this server runs another version of Portent than the network's home")
	}
	return err
}

func readSettings(from *wire.Reader) model.Settings {
	settings := model.Settings{}
	for range from.Count() {
		name := string(from.Block())
		settings[name] = string(from.Block())
	}
	return settings
}

func (w *worker) change(network *epn.Network, states *wire.Reader) (*Engine, error) {
	given := map[int][]byte{}
	for len(states.Bytes) > 0 {
		rule := int(states.Uint())
		given[rule] = states.Block()
	}
	w.engine.endSuppressions()
	next := w.engine.successor(network, w.options)
	_, err := next.inherit(w.engine, func(rule int, _ bool) ([]byte, bool) {
		state, found := given[rule]
		return state, found
	})
	if err = errors.Join(err, states.Err); err != nil {
		return nil, err
	}
	return next, nil
}
