package adapt

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/forecast"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/profile"
)

// subject is a network as the planner knows it. It reads no clock, and acts on nothing.
type subject struct {
	name     string
	profiles *profile.Book
	// cores is how many shards can work at once.
	cores int

	sample
	// recent has the samples since the dials last moved, up to a minute of them. rates has more, and eras the settings that matter still.
	recent []sample
	rates  []float64
	eras   []era

	volume forecast.Volume
	memory forecast.Holt
	// beats follows the rules that report their work, by name.
	beats map[string]*beat
	// alarmed is when the last volume alarm came.
	alarmed time.Time

	watch
	caution
}

// era is a time in which the dials stood still.
type era struct {
	since    time.Time
	settings model.Settings
}

// beat follows one rule's windows.
type beat struct {
	// last was done while the rule asked for the implementation requested.
	last      agent.Work
	requested string
	seen      time.Time
	// keys is how many times the last's cost a beat takes for all keys.
	keys float64
	// full follows the size that the windows would have with all dials as usual, and latest is the last of those.
	// Its rise over the one before bounds the trend, which lags.
	full         forecast.Holt
	latest, rise float64
}

const (
	interval  = time.Second
	maxRecent = 60
)

func newSubject(name string, profiles *profile.Book, cores int) *subject {
	return &subject{name: name, profiles: profiles, cores: cores, beats: map[string]*beat{}, caution: caution{bans: map[string]ban{}}}
}

func (s *subject) network() *model.Network { return s.Rules.Model() }

func (s *subject) service() *model.Service { return s.network().Service }

func (s *subject) settings() model.Settings { return s.eras[len(s.eras)-1].settings }

// observe takes the next sample, and fills in its forecast.
func (s *subject) observe(next *sample) {
	s.rates = keep(s.rates, next.Rate, history)
	outlook := s.forecastRate()
	next.Forecast = outlook.Forecast
	settings := next.Settings()
	if len(s.eras) == 0 || !maps.Equal(settings, s.settings()) || next.Rules != s.Rules {
		if len(s.eras) > 0 && next.Rules != s.Rules {
			s.trial = nil
		}
		// The second in which they moved belongs to neither era.
		s.eras, s.recent, s.shares = keep(s.eras, era{next.Time, settings}, history), nil, nil
	} else {
		s.recent = keep(s.recent, sample{Reading: next.Reading, stretch: next.stretch}, maxRecent)
	}
	s.sample = *next
	s.learn()
	if s.service() != nil {
		s.memory.Add(float64(s.Memory))
		s.followBeats()
		s.checkLevels()
		s.checkVolume(outlook)
	}
}

// forecastRate takes the latest rate. Holt's method swings for long after a step, so a trend that has
// carried the forecast beyond the last three rates is dropped, unless they really go that way.
func (s *subject) forecastRate() forecast.Outlook {
	const slack = 0.1
	last := s.rates[max(0, len(s.rates)-3):]
	first, latest := last[0], last[len(last)-1]
	outlook := s.volume.Add(latest)
	if outlook.Forecast > (1+slack)*slices.Max(last) && latest <= (1+slack)*first || outlook.Forecast < (1-slack)*slices.Min(last) && latest >= (1-slack)*first {
		s.volume.Level, s.volume.Trend, outlook.Forecast = latest, 0, latest
	}
	return outlook
}

// learn adds to the profiles, whether or not the network has levels, since others may have use for them.
func (s *subject) learn() {
	rest := s.stretch.Worked
	for _, b := range s.stretch.Beats {
		s.profiles.Learn(b.Largest, s.Time)
		rest -= b.Took
	}
	d := s.network().Dial(model.ShardsDial)
	if d.Automatic && len(s.recent) > 0 && s.Shed == 0 {
		work := s.shardWork(s.shards(s.settings()), float64(s.stretch.Handled))
		work.Took = rest
		s.profiles.Learn(work, s.Time)
	}
}

func (s *subject) shards(settings model.Settings) int {
	if value, set := settings[model.ShardsDial]; set {
		return int(s.network().Dial(model.ShardsDial).Number(value))
	}
	return s.Shards
}

// shardWork is a second's events, without the work of the beats.
func (s *subject) shardWork(shards int, events float64) agent.Work {
	return agent.Work{Setting: fmt.Sprintf("network %x", s.name), Implementation: fmt.Sprint(shards, " shards"), Size: events}
}

func (s *subject) followBeats() {
	known := map[string]*beat{}
	for i, r := range s.network().Rules {
		if _, periodic := r.Logic.(agent.Periodic); !periodic {
			continue
		}
		b, running := s.beats[r.Name], s.Running.Rules[i]
		if did, has := s.stretch.Beats[r.Name]; has {
			if b == nil {
				b = &beat{}
			}
			b.last, b.seen, b.keys = did.Largest, s.Time, 1
			if logic, ok := running.Logic.(agent.Interchangeable); ok && (len(s.recent) > 0 || b.requested == "") {
				b.requested = logic.Implementation().Requested
			}
			if s.rules != nil && s.rules[i].Windows > 1 {
				b.keys = max(1, float64(s.rules[i].Windows)*float64(did.Took)/float64(did.Count)/float64(max(1, did.Largest.Took)))
			}
			full := did.Largest.Size / s.shrunk(r).size
			b.latest, b.rise = full, full-b.latest
			b.full.Add(full)
		}
		// A rule whose windows have emptied reports nothing.
		if b != nil && (s.Queue > 0 || s.Time.Sub(b.seen) <= 2*(periodOf(running)+interval)) {
			known[r.Name] = b
		}
	}
	s.beats = known
}

func periodOf(r *model.Rule) time.Duration {
	return time.Duration(r.Logic.(agent.Periodic).Period()) * time.Millisecond
}

// reachOf returns how long a rule's state takes to follow a change of its input, up to the length of the history.
func reachOf(r *model.Rule) time.Duration {
	return time.Duration(min(r.Reach(), history*interval.Milliseconds())) * time.Millisecond
}

// span is the time in which each rule that has beats has one.
func (s *subject) span() time.Duration {
	span := interval
	for _, r := range s.Running.Rules {
		if s.beats[r.Name] != nil && s.steered(r) {
			span = max(span, periodOf(r))
		}
	}
	return min(span, maxRecent*interval)
}

// steered reports whether the planner has a dial that bears on a rule alone, or on all.
func (s *subject) steered(r *model.Rule) bool {
	for _, d := range s.network().Dials {
		switch {
		case !d.Automatic || d.Action == model.Reshard:
		case d.Shedding != nil && d.Shedding.Starves(r), d.Shedding == nil && d.Rule == r.Index:
			return true
		}
	}
	return false
}

// reach is how long the rules that are steered take to show all the effect of a turn.
func (s *subject) reach() (reach time.Duration) {
	for _, r := range s.network().Rules {
		if (s.beats[r.Name] != nil || s.service().Memory > 0) && s.steered(r) {
			reach = max(reach, reachOf(r))
		}
	}
	return reach
}

// settle is how long the planner waits after a turn.
func (s *subject) settle() time.Duration {
	return max(time.Duration(s.service().Settle)*time.Millisecond, s.span()+interval)
}
