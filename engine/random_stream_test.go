package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/epn"
)

// step is one call on an engine: an event to apply, a Flush, a change of a table, or else AdvanceTo(at).
type step struct {
	event       string // as a rig writes it
	flush       bool
	at          int64
	table, rows string
}

func (s step) String() string {
	switch {
	case s.event != "":
		return s.event
	case s.table != "":
		return s.table + " " + s.rows
	case s.flush:
		return "Flush"
	}
	return fmt.Sprint("AdvanceTo ", s.at)
}

// move is a step before its time is known, so that any can be shrunk away.
type move struct {
	// gap moves the stream on, and offset moves this step alone.
	gap, offset     int64
	typ, attributes string
	timeless, flush bool
}

// scenario is a random network with a stream, and the seed of the ways to run it.
type scenario struct {
	*randomNetwork
	steps []step
	long  bool
	seed  uint64
}

func (s scenario) GoString() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n", s.source)
	for i, step := range s.steps[:min(len(s.steps), 200)] {
		fmt.Fprintf(&text, "%3d: %v\n", i, step)
	}
	return text.String() + fmt.Sprintf("%d steps in all", len(s.steps))
}

// rapidDice takes a remainder because rapid's ranges favour their first few numbers.
func rapidDice(t *rapid.T) dice {
	numbers := rapid.Uint64()
	return func(n int) int { return int(numbers.Draw(t, "") % uint64(n)) }
}

func seededDice(seed uint64) dice { return rand.New(rand.NewPCG(seed, 0)).IntN }

var (
	scenarios        = rapid.Custom(func(t *rapid.T) scenario { return newScenario(t, true, false) })
	crowdedScenarios = rapid.Custom(func(t *rapid.T) scenario { return newScenario(t, true, true) })
	shortScenarios   = rapid.Custom(func(t *rapid.T) scenario { return newScenario(t, false, false) })
)

func newScenario(t *rapid.T, mayBeLong, crowded bool) scenario {
	roll := rapidDice(t)
	s := scenario{long: mayBeLong && roll.oneIn(20), seed: rapid.Uint64().Draw(t, "")}
	s.randomNetwork = newRandomNetwork(roll, s.long && !roll.oneIn(4) || roll.oneIn(6), crowded)
	var moves []move
	if s.long {
		moves = s.longStream(seededDice(s.seed))
	} else {
		keys := pick(roll, 2, 1, 3)
		one := rapid.Custom(func(t *rapid.T) move { return s.move(rapidDice(t), keys, 1) })
		// rapid's slices average six items, so it takes lists of lists to make a stream long enough.
		lists := rapid.SliceOfN(rapid.SliceOfN(one, 1, 30), 0, 30)
		moves = slices.Concat(append(lists.Draw(t, ""), lists.Draw(t, "")...)...)
	}
	s.steps = schedule(moves)
	return s
}

// longStream makes batches large enough for the engine to run its shards at once.
func (n *randomNetwork) longStream(roll dice) []move {
	keys, density := pick(roll, 20, 60, 200), pick(roll, 10, 40, 100)
	moves := make([]move, 2000+roll(3000))
	for i := range moves {
		moves[i] = n.move(roll, keys, density)
	}
	return moves
}

// move makes a step of a stream with so many values of k. The higher the density,
// the more steps share a time, and the fewer are anything but events.
func (n *randomNetwork) move(roll dice, keys, density int) move {
	var m move
	if roll.oneIn(density) {
		m.gap = pick[int64](roll, 0, tick, 0, tick, 2*tick, 0, 4*tick, tick)
	}
	if roll.oneIn(8) || n.lateness > 0 && roll.oneIn(2) {
		m.offset = pick[int64](roll, -tick, -2*tick, -1, -4*tick, 1, -6*tick)
	}
	if roll.oneIn(16 * density) {
		m.flush, m.offset = roll.oneIn(3), -m.offset/2
		return m
	}
	m.typ, m.timeless = pick(roll, inputTypes...), roll.oneIn(36)
	if roll.oneIn(12) {
		m.typ = pick(roll, n.types...)
	}
	// k is 1, 11, 21 and so on, and j may be 11, so that joined keys could be confused.
	values := []string{
		fmt.Sprintf(`k="%d"`, 1+10*roll(keys)), "j=" + pick(roll, "1", "1", "2", "11"),
		"x=" + pick(roll, "1", "2", "3", "4", "5", "0.1", "-2"), "ttl=" + pick(roll, "1", "2", "4"),
	}
	switch i := roll(3); roll(16) {
	case 11:
		values[i] = ""
	case 12:
		values[i] = values[i][:2] + "null"
	case 13:
		values[0] = `k=""`
	case 14, 15:
		values = append(values, "Certainty="+pick(roll, "0.5", "0.25", "0"))
	}
	m.attributes = strings.Join(values, " ")
	return m
}

// schedule gives the moves their times, and ends the stream as a replay does.
func schedule(moves []move) []step {
	var steps []step
	now := int64(epoch)
	for _, m := range moves {
		now += m.gap
		s := step{flush: m.flush, at: now + m.offset}
		if m.timeless {
			s.event = m.typ + " " + m.attributes
		} else if m.typ != "" {
			s.event = fmt.Sprintf("%s@%d %s", m.typ, s.at, m.attributes)
		}
		steps = append(steps, s)
	}
	return append(steps, step{flush: true}, step{at: now + 12*tick})
}

// parse returns the event of each step, or nil.
func (s scenario) parse(t failer, network *epn.Network) []*epn.Event {
	r := rig{t: t, network: network}
	events := make([]*epn.Event, len(s.steps))
	for i, step := range s.steps {
		if step.event != "" {
			events[i] = r.parse(step.event)[0]
		}
	}
	return events
}
