package explain

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// Past is a history that can be run again, with the same results each time.
type Past interface {
	// Replay runs engines with the pass for their Trace: from a state whose clock is before its From, or
	// else as early as can be, until it is Done, the clock is past its To, or history ends.
	Replay(p *Pass) error
}

// Earliest and Latest leave a range open.
const (
	Earliest int64 = math.MinInt64
	Latest   int64 = math.MaxInt64
)

// Options are common to all questions.
type Options struct {
	// Network is the current version.
	Network *model.Network
	Reveal  bool
	// Limit is 0 for the default.
	Limit int
	// Shallow keeps an alert's tree to its first level.
	Shallow bool
}

func (o *Options) secretsOf(network *model.Network) secrets {
	if o.Reveal {
		return nil
	}
	return findSecrets(network, o.Network)
}

func (o *Options) caveats() Caveats {
	return Caveats{Gaps: []string{}, Masked: len(o.secretsOf(o.Network)) > 0, options: o}
}

// Pass is one replay, and a trace.Tracer. The Past keeps Setting up to date.
type Pass struct {
	From, To int64
	Setting

	options  *Options
	audience audience
	// The rest is for the network that was followed last.
	network *model.Network
	secrets secrets
	needs   *Needs
}

// Setting is what a Past knows and its engines do not.
type Setting struct {
	Version int
	// OnArrival is set for the arrival clock, on which no event is late.
	OnArrival bool
	// Narrow lets the engines run only the rules and keys that the pass Needs.
	Narrow bool
	// Survey is set if the replay is all there is, so that what it met of other keys is worth telling.
	Survey bool
	// Begins is set if history is cut off after From, to the clock of the earliest state.
	Begins *int64
	// Restarted is set if history is cut off where an event clock began anew.
	Restarted bool

	places  []stretch
	changes []Change
}

// Change is a change to a rule's state that no event made.
type Change struct {
	Time int64
	// Rule is empty for all, and Text a clause such as "the network was stopped".
	Rule, Text string
	// CaughtUp is set if the rule took over a state that no replay can trace, and Halts if it runs no more.
	CaughtUp, Halts bool

	version int
}

// audience is what one pass is for.
type audience interface {
	// reset forgets all that was heard.
	reset()
	want(needs *Needs)
	// observe returns nil for a rule that is of no interest.
	observe(r *trace.Rule) trace.Observer
	derived(e *event.Event, by *trace.Maker)
	done() bool
}

func (p *Pass) run(past Past, a audience) error {
	p.audience = a
	p.Reset()
	return past.Replay(p)
}

// Reset lets a Past begin again.
func (p *Pass) Reset() {
	p.Setting, p.network = Setting{}, nil
	p.audience.reset()
}

// Done reports whether the pass has heard all that it was for.
func (p *Pass) Done() bool { return p.audience.done() }

// Changed notes a change, once the Version is the new one.
func (p *Pass) Changed(c Change) {
	c.version = p.Version
	p.changes = append(p.changes, c)
}

// Needs returns what the pass needs of one version of the network.
func (p *Pass) Needs(network *model.Network) *Needs {
	needs := newNeeds(network)
	p.audience.want(needs)
	return needs
}

// Follow is the Tracer's.
func (p *Pass) Follow(r *trace.Rule) (trace.Share, trace.Observer) {
	if p.network != r.Network {
		p.network, p.secrets, p.needs = r.Network, p.options.secretsOf(r.Network), p.Needs(r.Network)
	}
	var share trace.Share
	if p.Narrow {
		share = p.needs.share(r.Rule)
	}
	return share, p.audience.observe(r)
}

// Derived is the Tracer's.
func (p *Pass) Derived(e *event.Event, by *trace.Maker) { p.audience.derived(e, by) }

func (p *Pass) voice(r *trace.Rule) *voice { return p.options.newVoice(r.Rule, r.Env, p.secrets) }

// stretch is inputs on consecutive lines.
type stretch struct {
	arrival uint64
	count   int
	Place
}

// Read notes where inputs came from, in order of arrival. The first has the given position, counted from 1.
func (p *Pass) Read(arrival uint64, from Place, lines []int) {
	for i, line := range lines {
		if n := len(p.places); i > 0 && line == p.places[n-1].Line+p.places[n-1].count {
			p.places[n-1].count++
			continue
		}
		from.Line = line
		p.places = append(p.places, stretch{arrival + uint64(i), 1, from})
	}
}

func (p *Pass) placeOf(arrival uint64) Place {
	if i := sort.Search(len(p.places), func(i int) bool { return p.places[i].arrival > arrival }) - 1; i >= 0 {
		if s := p.places[i]; arrival-s.arrival < uint64(s.count) {
			s.Line += int(arrival - s.arrival)
			return s.Place
		}
	}
	return Place{}
}

// printer completes the events that an answer keeps.
type printer struct{ bytes, bare int }

func (pr *printer) print(e *Event, p *Pass) {
	if e == nil || e.Attributes != nil {
		return
	}
	e.event, e.Place = e.voice.secrets.mask(e.event), p.placeOf(e.arrival)
	e.ID, e.Attributes = idOf(e.event), codec.Marshal(e.event)
	if pr.bytes+len(e.Attributes) > maxEventBytes {
		e.Attributes, pr.bare = json.RawMessage("{}"), pr.bare+1
	}
	pr.bytes += len(e.Attributes)
}

func (pr *printer) finish(c *Caveats) {
	if pr.bare > 0 {
		c.gap("The attributes of %s are left out, to keep the answer under %d MiB.", count(pr.bare, "event"), maxEventBytes>>20)
	}
}

func (c *Caveats) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Gaps, text) {
		c.Gaps = append(c.Gaps, text)
	}
}

func idOf(e *event.Event) string { return e.Get(e.Type().IDSlot).String() }
