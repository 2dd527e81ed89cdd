package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/decision/internal/metering"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

func missing(r *metering.Ramp) (sensors []string) {
	for i := range r.Loops {
		if r.Loops[i].Missing {
			sensors = append(sensors, r.Site.Sensors[i])
		}
	}
	return sensors
}

// explanation says in a sentence why a ramp's rate is what it is.
func explanation(r *metering.Ramp) string {
	s := r.Site
	switch r.Reason {
	case metering.Fallback:
		return fmt.Sprintf("The signal is green, because there is no usable reading from %s.", strings.Join(missing(r), ", "))
	case metering.ByOperator:
		return fmt.Sprintf("An operator's limit sets %.0f veh/h, where the automatic rate is %.0f.", r.Rate, r.Automatic)
	case metering.ForQueue:
		return fmt.Sprintf("%.0f veh/h keeps the queue, now %.0f of %.0f vehicles with %.0f veh/h arriving, from overflowing.", r.Rate, r.Queue, s.Storage, r.Arrivals)
	case metering.Coordination:
		return fmt.Sprintf("%.0f veh/h holds traffic back for %s, which asks for %.0f%% of the storage; the queue is %.0f of %.0f vehicles.",
			r.Rate, cmp.Or(r.HoldFor, "a ramp downstream"), 100*r.Hold, r.Queue, s.Storage)
	case metering.ForDensity:
		return fmt.Sprintf("%.0f veh/h steers the merge's density, now %.0f veh/km after %.0f, towards %.0f; %.0f veh/h passed the signal.",
			r.Rate, r.Density, r.PreviousDensity, s.Target(&r.Traffic), r.Passage)
	}
	return fmt.Sprintf("The signal is green, because the merge's density of %.0f veh/km is well below the critical %.0f.", r.Density, r.CriticalDensity)
}

func (a *rampAgent) say(format string, args ...any) {
	if a.host.Trace != nil {
		a.host.Trace.Say(format, args...)
	}
}

func (a *rampAgent) mark() int64 {
	if a.host.Trace == nil {
		return 0
	}
	return int64(a.host.Trace.Mark())
}

// tell gives a match's evidence and its reason.
func (a *rampAgent) tell(n *metering.News) {
	type evidence struct {
		role string
		mark int64
	}
	var behind []evidence
	r := n.Ramp
	switch n.Outcome {
	case metering.Limited:
		if n.Command != nil {
			behind = append(behind, evidence{"command", a.mark()})
		}
	case metering.Weighed:
		behind = append(behind, evidence{n.Cause.Name, n.Cause.Mark})
	default:
		for i := range r.Loops {
			if r.Loops[i].Used {
				behind = append(behind, evidence{"loop " + r.Site.Sensors[i], r.Loops[i].Mark})
			}
		}
		for _, d := range r.Heard {
			if d.Name != "" {
				behind = append(behind, evidence{d.Name, d.Mark})
			}
		}
	}
	slices.SortStableFunc(behind, func(a, b evidence) int { return cmp.Compare(a.mark, b.mark) })
	for _, e := range behind {
		a.host.Trace.Behind(e.role, agent.Mark(e.mark))
	}
	// The sentence stems from the events. A Quote can be masked, but is cut short.
	var sentence any = account(n)
	if a.sensitive {
		sentence = agent.Quote{Value: event.StringValue(account(n)), Variable: "ramp.explanation"}
	}
	a.say("at %s: %v", r.Site.ID, sentence)
}

func account(n *metering.News) string {
	switch r, w := n.Ramp, n.Weighing; n.Outcome {
	case metering.Estimated:
		return fmt.Sprintf("The filters put the density at %.1f veh/km and the queue at %.1f vehicles.", r.Density, r.Queue)
	case metering.Requested:
		return fmt.Sprintf("With a queue of %.0f of %.0f vehicles, it asks %s to fill %.0f%% of its storage.", r.Queue, r.Site.Storage, r.Site.Upstream.ID, 100*n.Share)
	case metering.Weighed:
		return fmt.Sprintf("At a certainty of %.2f, help is expected to save %.1f vehicle hours on the road and to waste %.1f on the ramps.",
			w.Certainty, w.Certainty*w.Travel, (1-w.Certainty)*w.Waiting)
	case metering.Fitted:
		return fmt.Sprintf("%d points put the peak at %.1f veh/km and %.0f veh/h.", len(r.Diagram.Points), r.CriticalDensity, r.Capacity)
	case metering.Limited:
		if n.Refusal != nil {
			return fmt.Sprintf("The command is refused: %v.", n.Refusal)
		}
		return fmt.Sprintf("The limits are %s, and control is %s.", resultOf(n), r.Limits.ControlType())
	}
	return explanation(n.Ramp)
}

func (a *rampAgent) Describe(state mem.Ref) string {
	var rates []string
	for _, r := range slices.Backward(a.states[state-1].Ramps) {
		rates = append(rates, fmt.Sprintf("%s %.0f (%s)", r.Site.ID, r.Rate, r.Reason))
	}
	return "the rates are: " + strings.Join(rates, ", ")
}
