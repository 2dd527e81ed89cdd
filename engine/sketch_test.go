package engine_test

import (
	"fmt"
	"slices"
	"strings"
)

// sketch is a small network. Its fields are the insides of JSON lists, and of
// epn.time. The types A, B, C, X, Y and Out each have a String k, a Double x and a
// Long id. ByK and ByID segment them all, and Keyed is the first with the temporal Win.
type sketch struct {
	rules, temporals, composites, time string
}

func (s sketch) source() []byte {
	var events, byK, byID []string
	for _, name := range []string{"A", "B", "C", "X", "Y", "Out"} {
		events = append(events, `{"name": "`+name+`", "attributes": [
			{"name": "k", "type": "String"}, {"name": "x", "type": "Double"}, {"name": "id", "type": "Long"}]}`)
		byK = append(byK, fmt.Sprintf(`{"name": %q, "expression": "%[1]s.k"}`, name))
		byID = append(byID, fmt.Sprintf(`{"name": %q, "expression": "%[1]s.id"}`, name))
	}
	keyed := ""
	if s.temporals != "" {
		keyed = `{"name": "Keyed", "temporalContexts": [{"name": "Win"}], "segmentationContexts": [{"name": "ByK"}]}`
	}
	if s.composites != "" {
		keyed = list(keyed, s.composites)
	}
	return fmt.Appendf(nil, `{"epn": {"name": "Sketch", "time": {%s}, "events": [%s], "epas": [%s], "contexts": {
		"temporal": [%s], "composite": [%s],
		"segmentation": [{"name": "ByK", "participantEvents": [%s]}, {"name": "ByID", "participantEvents": [%s]}]}}}`,
		s.time, strings.Join(events, ","), s.rules, s.temporals, keyed, strings.Join(byK, ","), strings.Join(byID, ","))
}

// afterA is a Win that an A opens, by the given policy, for some milliseconds.
func afterA(policy string, ms int) string {
	return fmt.Sprintf(`{"name": "Win", "type": "TemporalInterval",
		"initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": %q}],
		"terminators": [{"terminatorType": "RelativeTime", "relativeTime": %d, "terminationType": "Terminate"}]}`, policy, ms)
}

// sliding is a Win that slides from startup.
func sliding(duration, period int) string {
	return fmt.Sprintf(`{"name": "Win", "type": "SlidingTimeWindow", "atStartup": true,
		"duration": %d, "slidingPeriod": %d}`, duration, period)
}

// countA is a rule, Count, that gives the number of As in each window of a context.
func countA(context string) string {
	key := ""
	if context == "Keyed" {
		key = `"k": "context.ByK",`
	}
	return `{"name": "Count", "epaType": "Aggregate", "context": "` + context + `", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "A"}], "computedVariables": [{"name": "N", "aggregationType": "Count", "A": "1"}],
		"derivedEvents": [{"name": "Out", "expressions": {` + key + `"x": "N"}}]}`
}

// Rules that many tests use.
const (
	// echoA copies the x of each A to an Out, and its DetectionTime to id.
	echoA = `{"name": "Echo", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "A"}],
		"derivedEvents": [{"name": "Out", "expressions": {"x": "A.x", "id": "A.DetectionTime"}}]}`
	aThenB = `{"name": "AThenB", "epaType": "Sequence", "context": "Always", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "A.k"}}]}`
	// noB finds each window of Keyed without a B.
	noB = `{"name": "NoB", "epaType": "Absence", "context": "Keyed", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "context.ByK"}}]}`
)

// relay is a rule that turns each event of one type into so many of another, with x one higher.
func relay(from, to string, copies int) string {
	derived := fmt.Sprintf(`{"name": %q, "expressions": {"x": "%s.x + 1"}}`, to, from)
	return fmt.Sprintf(`{"name": "%sTo%s", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": %[1]q}],
		"derivedEvents": [%[3]s]}`, from, to, list(slices.Repeat([]string{derived}, copies)...))
}

// aAndB is a rule, Pair, that joins an A with a B and gives their values of x as x and id.
// Its fields and those of the operand A each end in a comma.
func aAndB(fields, ofA string) string {
	return `{` + fields + ` "name": "Pair", "epaType": "All", "context": "Always",
		"inputEvents": [{` + ofA + ` "name": "A"}, {"name": "B"}],
		"derivedEvents": [{"name": "Out", "expressions": {"x": "A.x", "id": "B.x"}}]}`
}

func list(items ...string) string { return strings.Join(items, ",") }
