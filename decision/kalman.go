package decision

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/portent-cep/portent/decision/internal/estimate"
	"github.com/portent-cep/portent/decision/internal/saved"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// After maxOutliers in a row it is the filter that is wrong, and it starts again.
const maxOutliers = 3

var (
	errReading = errors.New("a reading must be a finite number below 1e100, or null")
	errNoise   = errors.New("a noise must be from 1e-9 to 1e15, or null")
)

// series is a key's state.
type series struct {
	estimate.Track
	// at is the time of the Track, which has taken count readings.
	at, count, outliers int64
	// settled is unset while the slope is unknown, for want of readings at two times.
	settled bool
}

type kalman struct {
	*kalmanLogic
	host    agent.Host
	operand int
	// What the event in hand was expected to be, and how far off that it was.
	predicted, surprise float64
	rejected            bool
}

func (k *kalman) series(state mem.Ref) *series { return mem.At[series](k.host.Memory.Bytes(state), 0) }

func (k *kalman) Enter(state *mem.Ref, e *event.Event, operands uint32) (entered bool) {
	k.host.Env.Events[0] = e
	for ; operands != 0; operands &= operands - 1 {
		operand := bits.TrailingZeros32(operands)
		value, noise, ok := k.read(operand)
		if !ok || math.IsNaN(value) && *state == 0 {
			continue
		}
		if *state == 0 {
			*state = k.host.Memory.New(mem.SizeOf[series]())
			*k.series(*state) = series{}
		}
		k.take(k.series(*state), value, noise*noise)
		if k.operand, entered = operand, true; k.host.Trace != nil {
			k.sayStep(k.series(*state), value)
		}
	}
	return entered
}

// read gives NaN for a gap.
func (k *kalman) read(operand int) (value, noise float64, ok bool) {
	evaluate := func(part string, p *expression.Program, ifNull, least, most float64, wrong error) (float64, bool) {
		if p == nil {
			return ifNull, true
		}
		v, err := p.Eval(k.host.Env)
		switch x := floatOf(v); {
		case err != nil:
			wrong = err
		case v.Is(event.Null):
			return ifNull, true
		case x >= least && x <= most:
			return x, true
		}
		k.host.Fail(part+" of "+k.operands[operand].Name, wrong)
		return 0, false
	}
	if value, ok = evaluate("expression", k.values[operand], math.NaN(), -1e100, 1e100, errReading); ok {
		noise, ok = evaluate("noise", k.noises[operand], k.noise, 1e-9, 1e15, errNoise)
	}
	return value, noise, ok
}

func (k *kalman) elapsed(s *series) float64 { return float64(k.host.Env.Now-s.at) / k.per }

func (k *kalman) take(s *series, value, variance float64) {
	dt := k.elapsed(s)
	ahead := s.After(dt, k.drift)
	k.predicted, k.surprise, k.rejected = math.NaN(), math.NaN(), false
	if s.settled {
		k.predicted, k.surprise = ahead.Level, (value-ahead.Level)/math.Sqrt(ahead.LevelVariance+variance)
		k.rejected = k.outlier > 0 && math.Abs(k.surprise) > k.outlier
	}
	switch {
	case math.IsNaN(value):
		return
	case k.rejected && s.outliers < maxOutliers:
		s.outliers++
		return
	case k.rejected || s.count == 0:
		*s, k.rejected = series{Track: estimate.Track{Level: value, LevelVariance: variance}, settled: !k.sloped}, false
	case !s.settled && dt > 0:
		s.Track, s.settled = s.Through(value, variance, dt, k.drift), true
	default:
		s.Track = ahead.Given(value, variance)
	}
	s.at, s.count, s.outliers = k.host.Env.Now, s.count+1, 0
}

func (k *kalman) Evaluate(state mem.Ref) int {
	s, env := k.series(state), k.host.Env
	now := s.After(k.elapsed(s), k.drift)
	then := now.After(k.horizon, k.drift)
	if !s.settled && k.elapsed(s)+k.horizon > 0 {
		if then.LevelVariance = math.Inf(1); k.elapsed(s) > 0 {
			now.LevelVariance = math.Inf(1)
		}
	}
	for i, x := range [...]float64{
		estimateVariable: now.Level, deviationVariable: math.Sqrt(now.LevelVariance), slopeVariable: now.Slope,
		forecastVariable: then.Level, forecastDeviationVariable: math.Sqrt(then.LevelVariance),
		predictedVariable: k.predicted, surpriseVariable: k.surprise,
	} {
		env.Variables[i] = event.DoubleValue(x)
	}
	env.Variables[countVariable], env.Variables[outlierVariable] = event.IntValue(s.count), event.BoolValue(k.rejected)
	if k.assertion == nil {
		return 1
	}
	holds, err := k.assertion.Test(env)
	if err != nil {
		k.host.Fail("assertion", err)
	} else if holds {
		return 1
	}
	if k.host.Trace != nil {
		k.host.Trace.Unmet("assertion", k.assertion)
	}
	return 0
}

func (k *kalman) Bind(int) {
	if trace := k.host.Trace; trace != nil {
		trace.Behind(k.operands[k.operand].Name, trace.Mark())
		agent.Met(trace, "assertion", k.assertion)
		trace.Say("the estimate is %v, give or take %v", k.quote(k.host.Env.Variables[estimateVariable].Double()), k.quote(k.host.Env.Variables[deviationVariable].Double()))
	}
}

func (k *kalman) quote(x float64) agent.Quote {
	return agent.Quote{Value: event.DoubleValue(x), Variable: "kalman.estimate"}
}

func (k *kalman) sayStep(s *series, value float64) {
	from := k.values[k.operand]
	switch reading := (agent.Quote{Value: event.DoubleValue(value), From: from}); {
	case math.IsNaN(value):
		k.host.Trace.Say("%s is null, so the filter only predicts", from.Text())
	case k.rejected:
		k.host.Trace.Say("%s is %v, too far from the %v that was predicted, and is left out", from.Text(), reading, k.quote(k.predicted))
	case s.count == 1:
		k.host.Trace.Say("%s is %v, which starts the filter", from.Text(), reading)
	default:
		k.host.Trace.Say("%s is %v, which moves the estimate to %v", from.Text(), reading, k.quote(s.Level))
	}
}

func (k *kalman) Describe(state mem.Ref) string {
	return fmt.Sprintf("the filter's count of readings is %d", k.series(state).count)
}

func (*kalman) Due(mem.Ref) int64    { return agent.Never }
func (*kalman) Wake(*mem.Ref) bool   { return false }
func (*kalman) Consume(*mem.Ref)     {}
func (k *kalman) Drop(state mem.Ref) { k.host.Memory.Free(state) }

func (s *series) pass(f saved.Form) {
	f.Floats(&s.Level, &s.Slope, &s.LevelVariance, &s.Covariance, &s.SlopeVariance)
	f.Ints(&s.at, &s.count, &s.outliers)
	f.Bools(&s.settled)
}

func (k *kalman) Save(state mem.Ref, w *wire.Writer) { k.series(state).pass(saved.Form{Writer: w}) }

func (k *kalman) Load(r *wire.Reader) mem.Ref {
	state := k.host.Memory.New(mem.SizeOf[series]())
	k.series(state).pass(saved.Form{Reader: r})
	return state
}
