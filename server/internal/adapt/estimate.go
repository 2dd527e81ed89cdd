package adapt

import (
	"math"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/profile"
)

// estimate is how a network would fare under some settings, once they had taken effect and any backlog was gone. Durations are milliseconds.
type estimate struct {
	// latency has the journal's part, which no dial changes, and lag the part that events have behind them when they arrive.
	latency, writing float64
	lag, travel      float64
	memory           float64
	// busy is the share of the engine's time that the load would need, of which beats is that of the windows.
	busy, beats float64
	// guessed is set if a setting has not been tried at anything like this load.
	guessed bool
}

// question asks for an estimate.
type question struct {
	settings model.Settings
	// ahead is for how much later. Only a rise of the load is forecast, so that nothing is restored on hope.
	ahead time.Duration
	// hopeful takes the better end of what is not known, as befits a trial, and otherwise the worse.
	hopeful bool
	// leap, if it is over 1, supposes that many times the series.
	leap float64
}

// What an untried setting is hoped to save: an implementation, and one step of shards or of a parameter.
const (
	hopeOfSwitch = 0.5
	hopeOfStep   = 0.7
	// fearOfSwitch is what an untried implementation may cost.
	fearOfSwitch = 10
	// A forecast is believed up to maxGrowth times the present.
	maxGrowth = 4
)

func (s *subject) estimate(q question) estimate {
	present := s.present()
	e := estimate{writing: present.writing, travel: present.travel}
	network := s.network().Adjusted(q.settings)
	for i, r := range s.network().Rules {
		if b := s.beats[r.Name]; b != nil {
			cost := s.beatCost(r, network.Rules[i], b, q, &e.guessed)
			e.latency, e.beats = e.latency+cost, e.beats+cost/millis(periodOf(network.Rules[i]))
		}
	}
	factor := s.eventFactor(q, &e.guessed)
	e.latency += present.writing + factor*present.rest
	e.busy, e.lag = e.beats+factor*present.events*s.rateGrowth(q.ahead), e.latency+e.travel
	for i := 0; s.service().Memory > 0 && i < len(s.rules); i++ {
		r := s.network().Rules[i]
		e.memory += float64(s.rules[i].Memory) * s.shrinks(r, network.Rules[i], q.settings).state / s.shrunk(r).state
	}
	e.memory *= min(max(1, s.memory.Ahead(q.ahead.Seconds())/max(1, s.memory.Level)), maxGrowth)
	return e
}

// beatCost returns the milliseconds of one beat of a rule, as adjusted.
func (s *subject) beatCost(r, adjusted *model.Rule, b *beat, q question, guessed *bool) float64 {
	running := s.Running.Rules[r.Index]
	beats := float64(min(q.ahead, s.filling(running))) / float64(max(interval, periodOf(running)))
	full, work := min(b.latest+beats*max(0, min(b.full.Trend, b.rise)), maxGrowth*b.latest), b.last
	work.Size = full * max(1, q.leap*q.leap) * s.shrinks(r, adjusted, q.settings).size
	took, _ := s.profiles.Predict(work)
	if logic, ok := adjusted.Logic.(agent.Interchangeable); ok {
		if wanted := logic.Implementation(); wanted.Requested != b.requested && wanted.Active != work.Implementation {
			work.Implementation = wanted.Active
			took = s.otherCost(work, took, q.hopeful, guessed)
		}
	}
	cost := millis(took) * b.keys
	for _, d := range s.network().Dials {
		if d.Action == model.Ease && d.Rule == r.Index && s.isBlind(d) {
			steps := stepOf(d, q.settings) - stepOf(d, s.settings())
			cost, *guessed = cost*math.Pow(hopeOfStep, float64(steps)), *guessed || steps != 0
		}
	}
	return cost
}

// filling returns for how long a rule's windows will go on growing after a step of the rate. Without a step, that is for ever.
func (s *subject) filling(r *model.Rule) time.Duration {
	const flat, step, lately = 1.07, 1.6, 3
	rates := s.rates[max(0, len(s.rates)-lately-int(reachOf(r)/interval)):]
	if len(rates) <= lately || s.Rate > flat*rates[len(rates)-1-lately] || s.Rate < step*rates[0] {
		return math.MaxInt64
	}
	risen := slices.IndexFunc(rates, func(rate float64) bool { return flat*rate >= s.Rate })
	return max(0, reachOf(r)-time.Duration(len(rates)-1-risen)*interval)
}

// otherCost predicts another implementation's time for work that the present one would do in some time.
func (s *subject) otherCost(work agent.Work, present time.Duration, hopeful bool, guessed *bool) time.Duration {
	took, trust := s.profiles.Predict(work)
	if trust == profile.Sound {
		return took
	}
	*guessed = true
	hope := time.Duration(hopeOfSwitch * float64(present))
	switch {
	case hopeful && trust == profile.Rough:
		return min(took, hope)
	case hopeful:
		return hope
	case trust == profile.Rough:
		return took
	}
	return fearOfSwitch * present
}

// isBlind reports whether a parameter changes neither the length nor the beat of its rule's windows, so that only a trial shows what it saves.
func (s *subject) isBlind(d *model.Dial) bool {
	r := s.network().Rules[d.Rule]
	eased := s.network().Adjusted(model.Settings{d.Name: d.Steps[len(d.Steps)-1]}).Rules[d.Rule]
	return eased.Horizon() == r.Horizon() && periodOf(eased) == periodOf(r)
}

// stepOf returns the position of an ordered dial among its Steps. One that was set by hand may lie between two.
func stepOf(d *model.Dial, settings model.Settings) (step int) {
	distance := func(value string) float64 { return math.Abs(float64(d.Number(value) - d.Number(d.Usual))) }
	for step+1 < len(d.Steps) && distance(d.Steps[step+1]) <= distance(settings.Value(d)) {
		step++
	}
	return step
}

// shrinkage is a rule's state, and the size of its windows' work, as shares of the usual.
type shrinkage struct{ state, size float64 }

// shrinks returns that of some settings in the long run.
func (s *subject) shrinks(r, adjusted *model.Rule, settings model.Settings) shrinkage {
	return s.shrinkage(r, adjusted, func(d *model.Dial) (mean, most float64) { return 1 - settings.Dropped(d), 1 - settings.Dropped(d) })
}

// shrunk returns that of the moment. A rule still holds what it took before the last turns.
func (s *subject) shrunk(r *model.Rule) shrinkage {
	running := s.Running.Rules[r.Index]
	return s.shrinkage(r, running, func(d *model.Dial) (mean, most float64) {
		reach := max(reachOf(running), time.Millisecond)
		begins, ends := s.Time.Add(-reach), s.Time
		for i, era := range slices.Backward(s.eras) {
			from := era.since.Add(-interval / 2)
			if i == 0 || from.Before(begins) {
				from = begins
			}
			kept := 1 - era.settings.Dropped(d)
			if mean, most = mean+kept*float64(ends.Sub(from))/float64(reach), max(most, kept); from.Equal(begins) {
				break
			}
			ends = from
		}
		return mean, most
	})
}

// shrinkage takes the share of events that a dial has let through on average, and at most.
func (s *subject) shrinkage(r, adjusted *model.Rule, kept func(*model.Dial) (mean, most float64)) shrinkage {
	result := shrinkage{1, 1}
	if r.Horizon() > 0 {
		share := float64(adjusted.Horizon()) / float64(r.Horizon())
		result = shrinkage{share, share}
	}
	for _, d := range s.network().Dials {
		if d.Shedding == nil || !d.Shedding.Starves(r) {
			continue
		}
		mean, most := kept(d)
		result.state, result.size = result.state*mean, result.size*mean
		// With half its series a window has a quarter of the pairs, but a series stays until its last event has left.
		if pairing, ok := r.Logic.(agent.Pairing); ok && d.Shedding.By == model.ByKey {
			if read, plain := d.Shedding.Choice.Plain(); plain && pairing.NamesSeries(read.Attribute) {
				result.size *= most
			}
		}
	}
	return result
}

// eventFactor returns the cost of the events under some settings, over their cost at present.
func (s *subject) eventFactor(q question, guessed *bool) float64 {
	factor := 1.0
	if from, to := s.shards(s.settings()), s.shards(q.settings); from != to {
		before, _ := s.profiles.Predict(s.shardWork(from, s.Rate))
		after, trust := s.profiles.Predict(s.shardWork(to, s.Rate))
		if factor = float64(after) / float64(max(1, before)); trust != profile.Sound || before == 0 {
			factor, *guessed = math.Pow(hopeOfStep, math.Log2(float64(min(to, s.cores))/float64(min(from, s.cores)))), true
		}
	}
	for _, d := range s.network().Dials {
		if d.Shedding == nil {
			continue
		}
		// Some of an event's cost is spent before it is shed, so a hopeful restoration expects none of it back.
		if change := (1 - q.settings.Dropped(d)) / (1 - s.settings().Dropped(d)); change < 1 || !q.hopeful {
			factor *= 1 + s.portion(d.Shedding)*(change-1)
		}
	}
	return factor
}

// portion is the share of the events' cost that goes to the rules which a place sheds for.
func (s *subject) portion(at *model.Shedding) float64 {
	const least = 0.1
	var starved, all RuleReading
	for i, reading := range s.rules {
		r := s.network().Rules[i]
		if s.beats[r.Name] != nil {
			reading.Busy = 0
		}
		if all.Busy, all.Rate = all.Busy+reading.Busy, all.Rate+reading.Rate; at.Starves(r) {
			starved.Busy, starved.Rate = starved.Busy+reading.Busy, starved.Rate+reading.Rate
		}
	}
	if starved.Busy == 0 {
		return max(least, starved.Rate/max(all.Rate, 1))
	}
	return max(least, starved.Busy/all.Busy)
}

// rateGrowth believes a trend only while the rate really rises, since batches that come in bursts look like one.
func (s *subject) rateGrowth(ahead time.Duration) float64 {
	last := s.rates[max(0, len(s.rates)-4):]
	if len(last) < 4 || last[0] == 0 || !slices.IsSorted(last) {
		return 1
	}
	return min(max(1, s.volume.Ahead(ahead.Seconds())/max(1, s.volume.Level)), maxGrowth)
}
