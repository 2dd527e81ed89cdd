package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
)

// Setting is where a dial stands.
type Setting struct {
	Value string `json:"value"`
	// Held is set if a person chose the value, so that the server leaves it alone.
	Held bool `json:"held,omitempty"`
}

// Turn changes some of a network's dials at once. It makes no version, and no rule loses its state.
type Turn struct {
	// Dials has the new values. An empty one puts a dial back to its usual value, and lets go of it.
	Dials      map[string]string
	Actor, Why string
	// ByHand holds the dials. Otherwise the turn is refused if one is held, or the version is not Base.
	ByHand bool
	Base   int
}

// DialError refuses a Turn.
type DialError struct{ error }

// Adapted is the audit trail's action for a Turn.
const Adapted = "adapt"

const because = " because "

// Reasoned writes an act's detail, and Reasons reads it.
func Reasoned(what, why string) string { return strings.TrimSuffix(what+because+why, because) }

// Reasons returns what Reasoned was given.
func Reasons(detail string) (what, why string) {
	what, why, _ = strings.Cut(detail, because)
	return what, why
}

// Steer returns when the turn is on disk and applied. It does not wait behind the requests that the journal has yet to take.
func (n *Network) Steer(ctx context.Context, t Turn) error {
	e := &entry{Kind: kindSteer, Actor: t.Actor, Comment: strings.ToValidUTF8(t.Why, "\uFFFD"), Dials: t.Dials, ByHand: t.ByHand, Until: time.Now().UnixMilli()}
	if !t.ByHand {
		e.Base = &t.Base
	}
	if _, turned := t.Dials[model.ShardsDial]; turned && n.partitions != nil {
		return DialError{errors.New("in a cluster the keys are split by its partitions, whose number is fixed")}
	}
	v := n.view.Load()
	if _, err := v.turned(e, v.rules); err != nil {
		return err
	}
	_, err := n.submit(ctx, newRequest(e))
	return err
}

// Steering is how a network is set to run.
type Steering struct {
	Rules *Rules
	// Running is the network as Dials have adjusted it.
	Running *model.Network
	Dials   map[string]Setting
	// Shards is their usual number, or 0 in a cluster.
	Shards int
	Losses backstage.Losses
}

// Steering returns that after the last entry.
func (n *Network) Steering() Steering {
	v := n.view.Load()
	s := Steering{Rules: v.rules, Running: (*model.Sealed)(v.running).Open(), Dials: v.Dials, Losses: v.Losses}
	if n.partitions == nil {
		s.Shards = n.config.usualShards()
	}
	return s
}

// Settings returns the values of its Dials.
func (s *Steering) Settings() model.Settings { return settingsOf(s.Dials) }

func (c *Config) usualShards() int {
	return min(cmp.Or(c.Shards, runtime.GOMAXPROCS(0)), model.MaxShards)
}

func (s *state) shards(config *Config) int {
	if count, err := strconv.Atoi(s.Dials[model.ShardsDial].Value); err == nil {
		return count
	}
	return config.usualShards()
}

func settingsOf(dials map[string]Setting) model.Settings {
	settings := model.Settings{}
	for name, set := range dials {
		settings[name] = set.Value
	}
	return settings
}

// adjust brings running up to date, and returns it.
func (m *machine) adjust() *epn.Network {
	if m.running = m.rules.Network; m.adjusted() {
		m.running = (*epn.Network)(model.Seal(m.rules.Model().Adjusted(settingsOf(m.Dials))))
	}
	return m.running
}

// adjusted reports whether any dial is set that the engine's network has to know of.
func (s *state) adjusted() bool {
	_, sharded := s.Dials[model.ShardsDial]
	return len(s.Dials) > 1 || len(s.Dials) == 1 && !sharded
}

// turned returns the dials as an entry would leave them.
func (s *state) turned(e *entry, rules *Rules) (map[string]Setting, error) {
	if e.Base != nil && *e.Base != s.Version {
		return nil, &ConflictError{*e.Base, s.Version}
	}
	network, dials := rules.Model(), map[string]Setting{}
	maps.Copy(dials, s.Dials)
	for _, name := range slices.Sorted(maps.Keys(e.Dials)) {
		d := network.Dial(name)
		switch {
		case d == nil:
			return nil, DialError{fmt.Errorf("the network has no dial %s%s", document.Quote(name), hintAtDial(network, name))}
		case dials[name].Held && !e.ByHand:
			return nil, DialError{fmt.Errorf("%s is held by hand", name)}
		case e.Dials[name] == "":
			delete(dials, name)
			continue
		}
		value, err := network.Check(d, e.Dials[name])
		if err != nil {
			return nil, DialError{err}
		}
		dials[name] = Setting{value, e.ByHand}
	}
	if settings := settingsOf(dials); !network.Allows(settings) {
		return nil, DialError{fmt.Errorf("together the dials would leave %.0f%% of the events, and the network asks for a completeness of %.4g%%",
			100*network.Completeness(settings.Dropped), 100*network.Service.Completeness)}
	}
	return dials, nil
}

// hintAtDial also completes a name that lacks its end, such as how a dial sheds.
func hintAtDial(network *model.Network, name string) string {
	var names []string
	var longer string
	for _, d := range network.Dials {
		if names = append(names, d.Name); strings.HasPrefix(d.Name, name+" ") {
			longer = "; did you mean " + document.Quote(d.Name) + "?"
		}
	}
	return cmp.Or(spelling.Hint(name, names), longer)
}

func (m *machine) steer(e *entry, out *outcome) (err error) {
	dials, refusal := m.turned(e, m.rules)
	if out.refusal = refusal; refusal != nil {
		return nil //nolint:nilerr // A refusal is an outcome, and no failure of the network.
	}
	// The clock stays where it is, so that timers which are overdue have the new settings too.
	network, before := m.rules.Model(), m.Dials
	m.Dials = dials
	m.audit(&entry{At: e.Until, Actor: e.Actor}, out, Adapted, Reasoned(Turn{Dials: e.Dials}.Describe(network), e.Comment))
	rebuilds := func(d *model.Dial) bool { return d.Action != model.Shed && before[d.Name].Value != dials[d.Name].Value }
	switch {
	case m.engine == nil:
		m.adjust()
	case slices.ContainsFunc(network.Dials, rebuilds):
		m.engine, err = m.engine.Change(m.adjust(), m.options(m.rules), m.emit)
	default:
		backstage.Of(m.engine).SetShedding(settingsOf(dials))
	}
	return err
}

// Describe says what a turn that has passed its checks does.
func (t Turn) Describe(network *model.Network) string {
	var parts []string
	for _, d := range network.Dials {
		switch value, turned := t.Dials[d.Name]; {
		case !turned:
		case value == "":
			parts = append(parts, fmt.Sprintf("put %s back to %s", d.Name, cmp.Or(d.Usual, "the usual number")))
		default:
			value, _ = network.Check(d, value)
			parts = append(parts, fmt.Sprintf("set %s to %s", d.Name, value))
		}
	}
	return strings.Join(parts, ", ")
}

// refitDials drops the settings that the next rules do not allow, or for which they give another usual value. It says which.
func (m *machine) refitDials(next *Rules, resets []string) string {
	network, kept := next.Model(), map[string]Setting{}
	// Nothing would ever take back the server's own turns if it no longer acts.
	acts := network.Adapts() && !network.Service.Advises
	var dropped []string
	for _, name := range slices.Sorted(maps.Keys(m.Dials)) {
		set, d := m.Dials[name], network.Dial(name)
		fits := d != nil && !slices.Contains(resets, name) && d.Usual == m.rules.Model().Dial(name).Usual
		if fits = fits && (set.Held || acts && d.Automatic && slices.Contains(d.Steps, set.Value)); fits {
			_, err := network.Check(d, set.Value)
			kept[name] = set
			fits = err == nil && network.Allows(settingsOf(kept))
		}
		if !fits {
			delete(kept, name)
			dropped = append(dropped, fmt.Sprintf("took %s off %s", name, set.Value))
		}
	}
	m.Dials = kept
	return strings.Join(dropped, ", ")
}
