package adapt

import (
	"maps"
	"slices"
	"strconv"

	"github.com/portent-cep/portent/internal/model"
)

// with returns a copy of some settings in which a dial has a value.
func (s *subject) with(settings model.Settings, d *model.Dial, value string) model.Settings {
	next := maps.Clone(settings)
	if next[d.Name] = value; value == s.usual(d) {
		delete(next, d.Name)
	}
	return next
}

func (s *subject) usual(d *model.Dial) string {
	if d.Action == model.Reshard {
		return strconv.Itoa(s.Shards)
	}
	return d.Usual
}

// free lists the dials that the planner may turn, from the least harmful.
func (s *subject) free() []*model.Dial {
	return slices.DeleteFunc(slices.Clone(s.network().Dials), func(d *model.Dial) bool {
		// Whoever follows advice holds the dial, and wants to hear when to turn it back.
		return !d.Automatic || s.Dials[d.Name].Held && !s.service().Advises || d.Action == model.Reshard && s.Shards == 0
	})
}

// onward lists the values that a dial may go to for relief. Those that do harm are in the order of that.
func (s *subject) onward(settings model.Settings, d *model.Dial) (values []string) {
	steps := d.Steps
	if d.Action.Harms() {
		steps = steps[stepOf(d, settings)+1:]
	}
	for _, value := range steps {
		next := s.with(settings, d, value)
		if !maps.Equal(next, settings) && !s.banned(d, value) && !s.hasLeft(d, value) && s.network().Allows(next) {
			values = append(values, value)
		}
	}
	return values
}

// relieve goes on from some settings with the dials of some actions, as little as brings the strain down to the target.
// It ends at a setting that is only guessed to help, since what that does must be seen before more harm is done.
func (s *subject) relieve(settings model.Settings, weigh func(model.Settings) (float64, bool), actions ...model.Action) (_ model.Settings, guessed bool) {
	for _, d := range s.free() {
		before, _ := weigh(settings)
		if before <= target {
			break
		} else if !slices.Contains(actions, d.Action) {
			continue
		}
		// A step that gains less than this is not worth its harm, or its pause.
		const worthwhile = 0.93
		best, least := settings, before
		for _, value := range s.onward(settings, d) {
			next := s.with(settings, d, value)
			share, guess := weigh(next)
			if share < least*worthwhile || d.Action.Harms() && share <= target {
				best, least, guessed = next, share, guess
			}
			if d.Action.Harms() && (least <= target || guessed) {
				break
			}
		}
		if settings = best; guessed {
			break
		}
	}
	return settings, guessed
}

// restore turns dials back, the most harmful first, as far as fits. The harmless ones wait until no harm is left.
func (s *subject) restore(fits func(model.Settings) bool, oneStep bool) model.Settings {
	settings, harmed := s.settings(), false
	for _, d := range slices.Backward(s.free()) {
		back := []string{s.usual(d)}
		if _, set := settings[d.Name]; !set || harmed && !d.Action.Harms() {
			continue
		} else if step := stepOf(d, settings); d.Action.Harms() && oneStep {
			back = d.Steps[max(0, step-1):step]
		} else if d.Action.Harms() {
			back = d.Steps[:step]
		}
		if i := slices.IndexFunc(back, func(value string) bool { return fits(s.with(settings, d, value)) }); i >= 0 {
			if settings = s.with(settings, d, back[i]); oneStep {
				break
			}
		}
		_, set := settings[d.Name]
		harmed = harmed || set && d.Action.Harms()
	}
	return settings
}

// giveWay returns settings that shed about half of what the network still takes, for another's sake.
func (s *subject) giveWay() model.Settings {
	settings := s.settings()
	for _, d := range s.free() {
		if values := s.onward(settings, d); d.Action == model.Shed && values != nil {
			enough := func(value string) bool { return 1-s.with(settings, d, value).Dropped(d) <= (1-settings.Dropped(d))/2 }
			if i := slices.IndexFunc(values, enough); i >= 0 {
				values = values[:i+1]
			}
			return s.with(settings, d, values[len(values)-1])
		}
	}
	return settings
}

func (s *subject) sheds() bool {
	return slices.ContainsFunc(s.free(), func(d *model.Dial) bool { return d.Action == model.Shed && s.settings().Dropped(d) > 0 })
}
