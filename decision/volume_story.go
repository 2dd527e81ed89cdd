package decision

import (
	"fmt"
	"math"

	"github.com/portent-cep/portent/decision/internal/saved"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/forecast"
	"github.com/portent-cep/portent/internal/mem"
)

// maxWitnesses bounds the events that an explanation gives as a period's evidence.
const maxWitnesses = 10_000

type witness struct{ operand, mark int64 }

func (v *volume) keep(state mem.Ref, witnesses []witness) {
	if v.evidence == nil {
		v.evidence = map[mem.Ref][]witness{}
	}
	v.evidence[state] = witnesses
}

func (v *volume) passEvidence(state mem.Ref, f saved.Form) {
	witnesses := v.evidence[state]
	saved.List(f, &witnesses, maxWitnesses, func(w *witness) { f.Ints(&w.operand, &w.mark) })
	v.keep(state, witnesses)
}

func (v *volume) tellOfEvent(state mem.Ref, operand int) {
	if witnesses := v.evidence[state]; len(witnesses) < maxWitnesses {
		v.keep(state, append(witnesses, witness{int64(operand), int64(v.host.Trace.Mark())}))
	}
	v.host.Trace.Say("brings the period's volume to %v", quoteVolume(v.tally(state).sum))
}

func (v *volume) tellOfPeriod(t *tally, outlook forecast.Outlook) {
	const ended = "a period ended with a volume of %v, and the forecast of %v "
	trace, value := v.host.Trace, quoteVolume(v.host.Env.Variables[volumeValue].Double())
	expected, limit := quoteVolume(outlook.Forecast), quoteVolume(outlook.Limit)
	switch {
	case math.IsInf(outlook.Limit, 1):
		trace.Say(ended+"has no limit yet: this is period %d of the %d that an alarm needs", value, expected, t.Count, forecast.Memory+1)
	case outlook.Alarming():
		trace.Say(ended+"passes the limit of %v", value, expected, limit)
	case outlook.Forecast > outlook.Limit:
		trace.Say(ended+"is no alarm, since the volume has not risen", value, expected)
	default:
		trace.Say(ended+"is within the limit of %v", value, expected, limit)
	}
}

func quoteVolume(x float64) agent.Quote {
	return agent.Quote{Value: event.DoubleValue(x), Variable: volumeVariables[volumeValue].Name}
}

func (v *volume) Describe(state mem.Ref) string {
	t := v.tally(state)
	if v.resting(t) {
		return "the key is silent, and its empty periods count when it next has an event"
	}
	return fmt.Sprintf("the key's period %d is open", t.Count+1)
}
