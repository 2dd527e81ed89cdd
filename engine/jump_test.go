package engine_test

import (
	"fmt"
	"testing"

	"github.com/portent-cep/portent/engine"
)

const year2026 = "1767225600000"

func TestAJumpOverBillionsOfPanesIsRefusedAtOnce(t *testing.T) {
	onShards(t, sketch{rules: countA("Win"), temporals: sliding(1000, 1000)}, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@0")
		_, err := r.Apply(r.parse("A@"+year2026), r.emit)
		equal(t, "the error", fmt.Sprint(err), "the clock would jump from 1970-01-01T00:00:01Z to 2026-01-01T00:00:00Z, "+
			"and the windows of rule Count repeat more than 100000000 times on the way; is one of those times wrong?")
	})
}

func TestAJumpIsAllowedWhereTimeEndsThePanesOrNoneIsOpen(t *testing.T) {
	const opensOnA = `{"name": "Win", "type": "SlidingTimeWindow", "duration": 10, "slidingPeriod": 10,
		"initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": "Ignore"}], "terminators": [%s]}`
	for terminator, want := range map[string][]string{
		`{"terminatorType": "RelativeTime", "relativeTime": 5, "terminationType": "Terminate"}`: {"Out@5 k=a x=1.0"},
		`{"terminatorType": "Event", "name": "B", "terminationType": "Terminate"}`:              {"Out@1 k=a x=1.0"},
	} {
		onShards(t, sketch{rules: countA("Keyed"), temporals: fmt.Sprintf(opensOnA, terminator)}, engine.Limits{}, func(_ *testing.T, r *rig) {
			r.send("A@0 k=a", "B@1 k=a", "C@"+year2026)
			r.expect(want...)
		})
	}
}

func TestAJumpIsAllowedWhereADerivedEventMayEndThePanes(t *testing.T) {
	const endedByOut = `{"name": "Win", "type": "SlidingTimeWindow", "atStartup": true, "duration": 10, "slidingPeriod": 10,
		"terminators": [{"terminatorType": "Event", "name": "Out", "terminationType": "Discard"}]}`
	onShards(t, sketch{rules: countA("Win"), temporals: endedByOut}, engine.Limits{}, func(_ *testing.T, r *rig) {
		r.send("A@0", "A@"+year2026)
		r.expect("Out@10 x=1.0")
	})
}
