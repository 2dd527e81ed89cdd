package metering

import (
	"errors"
	"fmt"
	"math"

	"github.com/portent-cep/portent/decision/internal/saved"
)

// Never is the time of what is not due.
const Never int64 = math.MaxInt64

// Limits are an operator's bounds on a rate. A negative one does not hold.
type Limits struct {
	Lower, Upper float64
	// Until is when they lapse, or Never.
	Until          int64
	Operator, Note string
}

// NoLimits leaves a ramp to the law.
var NoLimits = Limits{Lower: -1, Upper: -1, Until: Never}

// Command changes limits. One that is nil stays as it is, and a negative one is lifted.
type Command struct {
	Lower, Upper   *float64
	Until          int64
	Operator, Note string
}

func (c Command) check(now int64) error {
	for _, limit := range []*float64{c.Lower, c.Upper} {
		if limit != nil && (math.IsNaN(*limit) || *limit > AllGreen) {
			return fmt.Errorf("a limit is at most %d vehicles an hour, which is all green", AllGreen)
		}
	}
	switch {
	case c.Lower == nil && c.Upper == nil:
		return errors.New("it has neither a lowerLimit nor an upperLimit")
	case c.Lower != nil && c.Upper != nil && *c.Upper >= 0 && *c.Lower > *c.Upper:
		return errors.New("its lowerLimit is above its upperLimit")
	case c.Until <= now:
		return errors.New("its ExpirationTime has passed")
	}
	return nil
}

// Apply carries a command out, or says why not. A single limit that crosses the other drags it along.
func (l *Limits) Apply(c Command, now int64) error {
	if err := c.check(now); err != nil {
		return err
	}
	if c.Lower != nil {
		if l.Lower = *c.Lower; l.Upper >= 0 {
			l.Upper = max(l.Upper, l.Lower)
		}
	}
	if c.Upper != nil {
		if l.Upper = *c.Upper; l.Upper >= 0 {
			l.Lower = min(l.Lower, l.Upper)
		}
	}
	if l.Until, l.Operator, l.Note = c.Until, c.Operator, c.Note; !l.Any() {
		*l = NoLimits
	}
	return nil
}

// Any reports whether a limit holds.
func (l *Limits) Any() bool { return l.Lower >= 0 || l.Upper >= 0 }

// ControlType says how much is left to the law, in SPEEDD's words.
func (l *Limits) ControlType() string {
	switch {
	case !l.Any():
		return "auto"
	case l.Lower == l.Upper:
		return "full"
	}
	return "partial"
}

func (l *Limits) clamp(rate float64) float64 {
	if l.Upper >= 0 {
		rate = min(rate, l.Upper)
	}
	return max(rate, l.Lower)
}

func (l *Limits) pass(f saved.Form) {
	f.Floats(&l.Lower, &l.Upper)
	f.Ints(&l.Until)
	f.Texts(&l.Operator, &l.Note)
}
