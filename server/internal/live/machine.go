package live

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/server/internal/store"
)

// machine is a function of a network's journal: the same entries give the same state
// and the same results. The live network, recovery and the making of snapshots all run one.
type machine struct {
	state
	name  string
	kinds []epn.Kinds
	// options gives those of an engine for some rules.
	options func(*Rules) engine.Options
	emit    engine.Emit
	// retire, if set, takes a batch that the engine has done with.
	retire func(*source.Body)
	// onBatch, if set, sees which of a batch's events the engine is about to take.
	onBatch func(e *entry, body *source.Body, taken []int32) (done func())
	// partitions, if set, have the parts of its snapshots. If it is partitioned, they run its rules too.
	partitions  Partitions
	partitioned bool

	rules *Rules
	// running is the rules' network as the dials have adjusted it.
	running *epn.Network
	// engine is nil while the network is stopped or has failed.
	engine *engine.Engine
}

// state is what a snapshot holds besides the engine's own, stored as JSON.
type state struct {
	Position uint64 `json:"position"`
	At       int64  `json:"at"`
	Version  int    `json:"version"`
	Source   []byte `json:"source"`
	FromFile bool   `json:"fromFile,omitempty"`
	// FileSource is that of the last version that came from a file, if a later one did not.
	FileSource []byte `json:"fileSource,omitempty"`
	Stopped    bool   `json:"stopped,omitempty"`
	Failure    string `json:"failure,omitempty"`
	// Latest is the stream's clock, against which an event is far ahead.
	Latest mark `json:"latest,omitzero"`
	// Clock is the engine's, if there is one and it has seen a time.
	Clock mark `json:"clock,omitzero"`
	Run   run  `json:"run,omitzero"`
	// Inputs counts the events that engines have been given, and Derived those that they have derived.
	Inputs  uint64 `json:"inputs"`
	Derived int64  `json:"derived"`
	// Resume has how far each producer has got.
	Resume  map[string]string `json:"resume,omitempty"`
	Offsets Offsets           `json:"offsets,omitzero"`
	// TableMarks has the tables that have been changed. Their rows go in the snapshot's body.
	TableMarks map[string]tableMark `json:"tables,omitempty"`
	tables     *table.Set
	// Dials has those that are not at their usual values, or are held. Neither it nor Losses is changed in place.
	Dials  map[string]Setting `json:"dials,omitempty"`
	Losses backstage.Losses   `json:"losses,omitzero"`
}

type mark struct {
	Set  bool  `json:"set"`
	Time int64 `json:"time"`
}

// Rules are one version of a network. They never change.
type Rules struct {
	Version int
	Source  []byte
	Network *epn.Network
	// FromFile is set if the server's operator gave them, and not a user of the API.
	FromFile bool
	// Given is the last version that came from a file, which may be this one, or nil.
	Given *epn.Network
}

// Model returns the checked network.
func (r *Rules) Model() *model.Network { return (*model.Sealed)(r.Network).Open() }

// OnEventClock is false for the arrival clock, which is the default.
func (r *Rules) OnEventClock() bool { return r.Model().Time.Clock == "event" }

// outcome is what came of an entry, besides its derived events.
type outcome struct {
	// refusal is why the entry had no effect.
	refusal error
	receipt Receipt
	saved   Saved
	table   Table
	results store.Results
	letters []DeadLetter
	// handled counts the events of a batch, and newest is the latest time that they gave.
	handled int
	newest  mark
}

// errInterrupted is what emit returns to abandon an entry. The machine is then of no more use.
var errInterrupted = errors.New("interrupted")

// isInterruption tells what says nothing of the rules from the network's failure, which a replay would repeat.
func isInterruption(err error) bool {
	return errors.Is(err, errInterrupted) || errors.Is(err, backstage.ErrCutOff)
}

// apply takes the next entry, with what has been prepared for it. It fails only with an interruption.
func (m *machine) apply(e *entry, prepared *preparation) (*outcome, error) {
	m.Position, m.At = e.position, e.At
	out := &outcome{}
	err := m.handle(e, prepared, out)
	if err != nil && !isInterruption(err) {
		m.engine, m.Failure = nil, err.Error()
		out.refusal, err = m.unavailable(), nil
		m.audit(&entry{At: e.At, Actor: "server"}, out, "fail", m.Failure)
	}
	if m.Clock = m.clock(); m.engine != nil {
		m.Losses = backstage.Of(m.engine).Losses()
	}
	return out, err
}

func (m *machine) clock() mark {
	if m.engine != nil {
		if now, ok := m.engine.Now(); ok {
			return mark{true, now.UnixMilli()}
		}
	}
	return mark{}
}

// handle makes an error of a panic, which would otherwise end every network, and again at each replay.
func (m *machine) handle(e *entry, prepared *preparation, out *outcome) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Portent itself: %v\n%s", cause, debug.Stack())
		}
	}()
	switch e.Kind {
	case kindEvents:
		return m.takeEvents(e, prepared, out)
	case kindClock:
		return m.moveClock(e, out)
	case kindTick:
		return m.tick(e)
	case kindRules:
		return m.changeRules(e, prepared, out)
	case kindTable:
		return m.changeTable(e, prepared, out)
	case kindSteer:
		return m.steer(e, out)
	case kindStop:
		if err := m.windDown(true); err != nil {
			return err
		}
		m.engine, m.Stopped, m.Failure, m.Resume = nil, true, "", nil
		m.audit(e, out, "stop", "")
	case kindStart:
		if m.engine == nil {
			m.audit(e, out, "start", "")
			return m.startAfresh()
		}
	}
	return nil
}

func (m *machine) audit(e *entry, out *outcome, action, detail string) {
	act := store.Act{Time: time.UnixMilli(e.At), Actor: e.Actor, Action: action, Network: m.name, Detail: detail}
	out.results.Audit = append(out.results.Audit, act)
}

// unavailable says why the network takes no events, if it does not.
func (s *state) unavailable() error {
	switch {
	case s.Stopped:
		return ErrStopped
	case s.Failure != "":
		return fmt.Errorf("%w: %s", ErrFailed, s.Failure)
	}
	return nil
}

func (m *machine) startAfresh() error {
	options := m.options(m.rules)
	options.Position, options.Backstage.Losses.Flows = m.Inputs, m.Losses.Flows
	m.engine, m.Stopped, m.Failure, m.Latest = engine.New(m.adjust(), options), false, "", mark{}
	if m.Run = (run{Entry: m.Position}); !m.rules.OnEventClock() {
		m.Run.Since = mark{true, m.At}
	}
	m.lendTables()
	return m.keepUp()
}

// windDown lets the current rules do what is due before they go, and if asked handle the
// held events too. Should they fail in these last moments, what follows starts afresh.
func (m *machine) windDown(release bool) error {
	err := m.keepUp()
	if err == nil && release && m.engine != nil {
		err = m.engine.Flush(m.emit)
	}
	if err != nil && !isInterruption(err) {
		m.engine, m.Failure, err = nil, err.Error(), nil
	}
	return err
}

// keepUp brings an arrival clock to the time of the entry in hand.
func (m *machine) keepUp() error {
	if m.engine == nil || m.rules.OnEventClock() {
		return nil
	}
	return m.engine.ApplyAt(time.UnixMilli(m.At), nil, m.emit)
}

func (m *machine) tick(e *entry) error {
	if m.engine != nil && m.rules.OnEventClock() && e.After+1 == e.position {
		return m.engine.AdvanceTo(time.UnixMilli(e.Until), m.emit)
	}
	return m.keepUp()
}

// maxRepeats keeps a mistyped year from busying a network for hours, since an entry cannot be taken back.
const maxRepeats = 1_000_000

func (m *machine) moveClock(e *entry, out *outcome) error {
	if out.refusal = m.unavailable(); out.refusal == nil && !m.rules.OnEventClock() {
		out.refusal = ErrArrivalClock
	}
	if out.refusal != nil {
		return nil //nolint:nilerr // A refusal is an outcome, and no failure of the network.
	}
	until := time.UnixMilli(e.Until)
	if times, rule := m.engine.Repeats(until); times > maxRepeats {
		out.refusal = fmt.Errorf("%w: the windows of rule %s would repeat %d times, and the limit is %d; if the time is right, go there in steps",
			ErrLongJump, rule, times, maxRepeats)
		return nil
	}
	m.audit(e, out, "move clock", "to "+event.FormatDate(e.Until))
	m.notice(e.Until)
	return m.engine.AdvanceTo(until, m.emit)
}
