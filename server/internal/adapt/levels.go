package adapt

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/forecast"
)

// The levels, and the engine's own time, which has a limit whether or not one is declared.
const (
	latency      = "latency"
	lag          = "lag"
	memory       = "memory"
	completeness = "completeness"
	capacity     = "the engine's load"
)

// strain is a figure against its level.
type strain struct {
	level        string
	value, limit float64
}

// A share of 1 is at the level. The planner acts before that, and leaves a gap between acting and restoring so as not to flap.
const (
	// It acts at high, and does enough to get to target.
	high   = 0.85
	target = 0.7
	// It restores what would stay under target, and with more patience what might stay under bearable.
	bearable = 0.8
	// It does no harm for a forecast while the present is under remote.
	remote = 0.4
	// fullCapacity leaves the engine a little time to catch up.
	fullCapacity = 0.95
)

func (st strain) share() float64 { return st.value / max(st.limit, math.SmallestNonzeroFloat32) }

func (st strain) spell(value float64) string {
	switch st.level {
	case memory:
		return humanize.Bytes(uint64(value))
	case completeness:
		return fmt.Sprintf("%.3g%%", 100*value)
	case capacity:
		return fmt.Sprintf("%.0f%%", 100*value)
	}
	return spellMillis(value)
}

func spellMillis(value float64) string {
	if value < 10 {
		return fmt.Sprintf("%.1f ms", value)
	}
	return count(value) + " ms"
}

func worst(strains []strain) (found strain) {
	for _, st := range strains {
		if st.limit > 0 && (found.level == "" || st.share() > found.share()) {
			found = st
		}
	}
	return found
}

// strainOf leaves out a level that the journal or the senders break by themselves, since no dial would mend that.
//
// A sender that waits for each answer keeps the engine busy at any speed. That is no reason for harm, so then only the beats count against the capacity.
func (s *subject) strainOf(e estimate, countEvents bool) strain {
	service, strains := s.service(), []strain{{capacity, e.beats, fullCapacity}}
	if countEvents {
		strains[0].value = e.busy
	}
	if e.writing < high*float64(service.Latency) {
		strains = append(strains, strain{latency, e.latency, float64(service.Latency)})
	}
	if e.writing+e.travel < high*float64(service.Lag) {
		strains = append(strains, strain{lag, e.lag, float64(service.Lag)})
	}
	return worst(append(strains, strain{memory, e.memory, float64(service.Memory)}))
}

// strainNow is that of the present settings and load.
func (s *subject) strainNow(countEvents bool) strain {
	return s.strainOf(s.estimate(question{settings: s.settings()}), countEvents)
}

// measured returns the last reading against each level. One that is not declared has no limit.
func (s *subject) measured() []strain {
	service := s.service()
	strains := []strain{{latency, s.Latency, float64(service.Latency)}, {memory, float64(s.Memory), float64(service.Memory)}}
	if s.Lag != nil {
		strains = append(strains, strain{lag, *s.Lag, float64(service.Lag)})
	}
	return strains
}

// Notice is something that the server has seen or done.
type Notice struct {
	Time time.Time `json:"-"`
	// Kind is one of those below, and Level is set for a breach and a recovery.
	Kind  string `json:"kind"`
	Level string `json:"level,omitempty"`
	Actor string `json:"actor"`
	What  string `json:"what"`
	Why   string `json:"why"`
	// value and limit are those of a breach, or of an alarm.
	value, limit float64
}

// The kinds of Notice.
const (
	action   = "action"
	advice   = "advice"
	breach   = "breach"
	recovery = "recovery"
	alarm    = "alarm"
)

// watch follows the breaches.
type watch struct {
	breaches map[string]*ongoing
	// notices waits to be taken.
	notices []Notice
}

type ongoing struct {
	began, last time.Time
	worst       strain
}

const (
	// A breach is over once its level has held for this long, or for two spans.
	mended = 5 * time.Second
	// An alarm is not repeated for this long.
	alarmRests = 30 * time.Second
)

func (s *subject) notice(kind string, st strain, what, why string) {
	n := Notice{Time: s.Time, Kind: kind, Level: st.level, Actor: actor, What: what, Why: why, value: st.value, limit: st.limit}
	s.notices = append(s.notices, n)
}

func (s *subject) checkLevels() {
	broken := slices.DeleteFunc(s.measured(), func(st strain) bool { return st.limit == 0 || st.share() <= 1 })
	if st := s.recentCompleteness(); st.value < st.limit {
		broken = append(broken, st)
	}
	for _, st := range broken {
		b := s.breaches[st.level]
		if b == nil {
			if b = (&ongoing{began: s.Time, worst: st}); s.breaches == nil {
				s.breaches = map[string]*ongoing{}
			}
			s.breaches[st.level] = b
			s.notice(breach, st, "the level of "+st.level+" is broken", fmt.Sprintf("it is %s, against %s; %s", st.spell(st.value), st.spell(st.limit), s.describeLoad()))
		}
		if b.last = s.Time; st.value > b.worst.value != (st.level == completeness) {
			b.worst = st
		}
	}
	for _, level := range s.broken() {
		if b := s.breaches[level]; s.Time.Sub(b.last) >= max(mended, 2*s.span()) {
			delete(s.breaches, level)
			s.notice(recovery, b.worst, "the level of "+level+" holds again",
				fmt.Sprintf("it was broken for %s, and was %s at worst", spellTime(b.last.Sub(b.began)+interval), b.worst.spell(b.worst.value)))
		}
	}
}

func (s *subject) broken() []string {
	return slices.DeleteFunc([]string{latency, lag, memory, completeness}, func(level string) bool { return s.breaches[level] == nil })
}

// recentCompleteness takes several seconds together, since a few events say little of a share.
func (s *subject) recentCompleteness() strain {
	const enough = 100
	var kept, seconds float64
	var shed int64
	for _, r := range s.recent[max(0, len(s.recent)-2*window):] {
		if r.Shed > 0 {
			kept, seconds, shed = kept+r.Completeness, seconds+1, shed+r.Shed
		}
	}
	if shed < enough {
		return strain{completeness, 1, s.service().Completeness}
	}
	const rounding = 0.005
	return strain{completeness, kept/seconds + rounding, s.service().Completeness}
}

// checkVolume asks for more than the limit, which is next to the mean while a rate is steady.
func (s *subject) checkVolume(outlook forecast.Outlook) {
	const margin, least = 1.25, 10
	if !outlook.Alarming() || min(s.Rate, outlook.Forecast) < max(least, margin*median(slices.Clone(s.volume.Recent[:]))) || s.Time.Sub(s.alarmed) < alarmRests {
		return
	}
	s.alarmed = s.Time
	s.notice(alarm, strain{"", outlook.Forecast, outlook.Limit}, "the volume is rising",
		fmt.Sprintf("%s events are forecast for the next second; by the last ten seconds, more than %s was unlikely", count(outlook.Forecast), count(outlook.Limit)))
}

func spellTime(d time.Duration) string {
	return document.FormatDuration(d.Round(time.Second).Milliseconds())
}

func count(value float64) string { return humanize.Comma(int64(math.Round(value))) }

func (s *subject) describeLoad() string {
	return fmt.Sprintf("in the last second %s events came, and the engine was %.0f%% busy", count(s.Rate), 100*s.Busy)
}
