package adapt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/profile"
)

// caution is what keeps the planner from acting too soon, and from doing again what did not help.
type caution struct {
	// strained counts the seconds for which trouble has been in sight, and calmSince is when it last was.
	strained  int
	calmSince time.Time
	// trial is the relief that has yet to be judged.
	trial *trial
	bans  map[string]ban
	// shares has the strain of each second since the dials last moved.
	shares []float64
	// restored is when quality was last restored, at restoredRate. relapses counts the times in a row that this had to be undone at much the same rate.
	restored     time.Time
	restoredRate float64
	relapses     int
	outlook      string
}

// trial remembers how things were before a relief.
type trial struct {
	before model.Settings
	strain strain
	// rate is the least rate whose effects the strain could have shown by then.
	rate float64
}

// ban keeps a value from being tried again. It doubles each time.
type ban struct {
	until  time.Time
	length time.Duration
}

const (
	firstBan   = time.Minute
	longestBan = time.Hour
	// Quality is restored after a calm of three settles, doubled for each relapse up to maxRelapses.
	calmSettles = 3
	maxRelapses = 6
	// patience is how many times as long a calm it takes to restore what only might fit.
	patience = 4
)

func banKey(d *model.Dial, value string) string { return d.Name + "\x00" + value }

func (s *subject) banned(d *model.Dial, value string) bool {
	return s.Time.Before(s.bans[banKey(d, value)].until)
}

// hasLeft reports whether an implementation has been given up since the dial was last as usual. It may
// look faster now, but only because it was timed before the machine got so busy.
func (s *subject) hasLeft(d *model.Dial, value string) bool {
	for i := len(s.eras) - 1; d.Action == model.Switch && i >= 0; i-- {
		if had := s.eras[i].settings.Value(d); had == value || had == d.Usual {
			return had == value
		}
	}
	return false
}

// forbid bans a value, and if it does harm all that do more.
func (s *subject) forbid(d *model.Dial, value string) (length time.Duration) {
	values := []string{value}
	if i := slices.Index(d.Steps, value); d.Action.Harms() && i >= 0 {
		values = d.Steps[i:]
	}
	length = min(max(firstBan, 2*s.bans[banKey(d, value)].length), longestBan)
	for _, value := range values {
		s.bans[banKey(d, value)] = ban{s.Time.Add(length), length}
	}
	return length
}

// still is for how long the dials have not moved.
func (s *subject) still() time.Duration { return s.Time.Sub(s.eras[len(s.eras)-1].since) }

func (s *subject) calmNeeded() time.Duration { return calmSettles * s.settle() << s.relapses }

// peak returns the greatest strain of the last while, over the present one. What is restored must have fitted all along.
func (s *subject) peak(while time.Duration) float64 {
	shares := s.shares[max(0, len(s.shares)-1-int(while/interval)):]
	return slices.Max(shares) / max(shares[len(shares)-1], math.SmallestNonzeroFloat32)
}

// noteRelapse follows any turn towards less work, and counts it if it undoes a restoration.
func (s *subject) noteRelapse() {
	const newSurge = 1.5
	switch {
	case s.restored.IsZero():
	case s.Time.Sub(s.restored) > longestBan || s.volume.Level > newSurge*s.restoredRate:
		s.relapses = 0
	default:
		s.relapses = min(s.relapses+1, maxRelapses)
	}
	s.restored = time.Time{}
}

// noteRelief follows such a turn for the network's own sake, which is a trial.
func (s *subject) noteRelief(now strain, harms bool) {
	s.noteRelapse()
	// Harm that follows harm is judged as a whole.
	if s.trial == nil || !harms {
		rates := s.rates[max(0, len(s.rates)-1-int((s.reach()+window*interval)/interval)):]
		s.trial = &trial{before: s.settings(), strain: now, rate: slices.Min(rates)}
	}
}

// judge ends a trial that has had its time, and returns a plan if it is to be taken back.
func (s *subject) judge() *plan {
	t := s.trial
	if t == nil {
		return nil
	}
	turned := slices.DeleteFunc(s.free(), func(d *model.Dial) bool { return t.before.Value(d) == s.settings().Value(d) })
	harms := slices.ContainsFunc(turned, func(d *model.Dial) bool { return d.Action.Harms() })
	unseen := func(d *model.Dial) bool {
		return d.Action == model.Switch && !s.seenAtWork(s.network().Rules[d.Rule])
	}
	if harms && s.still() < s.settle()+s.reach() || slices.ContainsFunc(turned, unseen) {
		return nil
	}
	// At a light load, fixed costs hide what a turn gains.
	if s.trial = nil; s.strainNow(true).share() < remote/2 {
		return nil
	}
	settings, why := s.settings(), ""
	for _, d := range turned {
		useless := s.disappointment(t, d)
		if useless == "" {
			continue
		}
		value, earlier := s.settings().Value(d), t.before.Value(d)
		tried := cmp.Or(value, s.usual(d))
		if d.Action.Harms() {
			value = d.Steps[min(stepOf(d, t.before)+1, len(d.Steps)-1)]
		} else if earlier == "" {
			earlier = s.usual(d)
		}
		settings, why = s.with(settings, d, earlier), fmt.Sprintf("the change to %s did not help: %s. It is not tried again for %s", tried, useless, spellTime(s.forbid(d, cmp.Or(value, tried))))
	}
	if why == "" {
		return nil
	}
	return &plan{s, settings, why}
}

// seenAtWork is false until a rule that has beats has finished one since the dials moved.
func (s *subject) seenAtWork(r *model.Rule) bool {
	b := s.beats[r.Name]
	return b == nil || s.Time.Sub(b.seen) < s.still()
}

// disappointment says what shows that the turn of a dial gained nothing, if anything does.
func (s *subject) disappointment(t *trial, d *model.Dial) string {
	const gain = 0.95
	switch d.Action {
	case model.Switch:
		r := s.network().Rules[d.Rule]
		b := s.beats[r.Name]
		if b == nil {
			return ""
		} else if wanted := s.settings().Value(d); b.last.Implementation != wanted && wanted != "auto" {
			return fmt.Sprintf("%s had to stand in for %s", b.last.Implementation, wanted)
		}
		earlier := b.last
		earlier.Implementation = s.network().Adjusted(t.before).Rules[d.Rule].Logic.(agent.Interchangeable).Implementation().Active
		return s.noFaster("a window takes", b.last, earlier, gain)
	case model.Reshard:
		events := float64(s.stretch.Handled)
		return s.noFaster("a second's events take", s.shardWork(s.shards(s.settings()), events), s.shardWork(s.shards(t.before), events), gain)
	}
	// The work of pairs grows with the square of the rate.
	growth := math.Pow(max(1, s.volume.Level/max(1, t.rate)), float64(1+min(1, len(s.beats))))
	if now := s.strainNow(true); now.share() > high && now.share() > gain*growth*t.strain.share() {
		return fmt.Sprintf("%s is at %s, and before it %s was at %s", now.level, now.spell(now.value), t.strain.level, t.strain.spell(t.strain.value))
	}
	return ""
}

func (s *subject) noFaster(what string, now, earlier agent.Work, gain float64) string {
	took, _ := s.profiles.Predict(now)
	if before, trust := s.profiles.Predict(earlier); trust == profile.Sound && took > 0 && float64(took) > gain*float64(before) {
		return fmt.Sprintf("%s %s with %s, and %s with %s", what, spellMillis(millis(took)), now.Implementation, spellMillis(millis(before)), earlier.Implementation)
	}
	return ""
}

// keepFloor sheds less if a share of the keys, or bad luck, has taken more of the events than the network allows.
func (s *subject) keepFloor() *plan {
	st := s.recentCompleteness()
	for _, d := range slices.Backward(s.free()) {
		if step := stepOf(d, s.settings()); st.value < st.limit && d.Action == model.Shed && step > 0 {
			s.forbid(d, d.Steps[step])
			why := fmt.Sprintf("completeness is %s, against a level of %s", st.spell(st.value), st.spell(st.limit))
			return &plan{s, s.with(s.settings(), d, d.Steps[step-1]), why}
		}
	}
	return nil
}
