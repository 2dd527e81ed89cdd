package live

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// epoch is where the clock of a synctest bubble starts. The tests count seconds from it, on both clocks.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

// The insides of epn.time that many tests use.
const (
	arrivalClock = `"clock": "arrival"`
	eventClock   = `"clock": "event", "idle": 0`
	idlingClock  = `"clock": "event", "idle": 5000`
)

// sketch is a small network. Its types A, B, C and Out have a String k, by which ByK segments them,
// and an Integer n. In the context AfterA, each A opens a window of ten seconds for its key.
func sketch(clock string, rules ...string) []byte {
	var events, byK []string
	for _, name := range []string{"A", "B", "C", "Out"} {
		events = append(events, `{"name": "`+name+`", "attributes": [{"name": "k", "type": "String"}, {"name": "n", "type": "Integer"}]}`)
		byK = append(byK, fmt.Sprintf(`{"name": %q, "expression": "%[1]s.k"}`, name))
	}
	return fmt.Appendf(nil, `{"epn": {"name": "Sketch", "time": {%s}, "events": [%s], "epas": [%s], "contexts": {
		"temporal": [{"name": "Ten", "type": "TemporalInterval",
			"initiators": [{"initiatorType": "Event", "name": "A", "initiatorPolicy": "Add"}],
			"terminators": [{"terminatorType": "RelativeTime", "relativeTime": 10000, "terminationType": "Terminate"}]}],
		"segmentation": [{"name": "ByK", "participantEvents": [%s]}],
		"composite": [{"name": "AfterA", "temporalContexts": [{"name": "Ten"}], "segmentationContexts": [{"name": "ByK"}]}]}}}`,
		clock, strings.Join(events, ","), strings.Join(rules, ","), strings.Join(byK, ","))
}

const (
	// noB finds each A that no B follows within ten seconds.
	noB = `{"name": "NoB", "epaType": "Absence", "context": "AfterA", "evaluationPolicy": "Deferred",
		"inputEvents": [{"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "'no B for ' ++ context.ByK"}}]}`
	aThenB = `{"name": "AThenB", "epaType": "Sequence", "context": "Always", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A"}, {"name": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "'A then B for ' ++ A.k"}}]}`
	// echoC gives an Out for each C.
	echoC = `{"name": "Echo", "epaType": "Basic", "context": "Always", "inputEvents": [{"name": "C"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "C.k"}}]}`
)

// nthA is a rule, Count, that fires when a key has had exactly n As.
func nthA(n int) string {
	return fmt.Sprintf(`{"name": "Count", "epaType": "Aggregate", "context": "Always", "internalSegmentation": [{"name": "ByK"}],
		"inputEvents": [{"name": "A", "consumptionPolicy": "Reuse"}], "computedVariables": [{"name": "N", "aggregationType": "Count", "A": "1"}],
		"assertion": "N = %d", "derivedEvents": [{"name": "Out", "expressions": {"k": "'%[1]d of ' ++ ArrayGet(A.k, 0)"}}]}`, n)
}

// lines turns events written as "A@5 a", of the key a at second 5, into JSON Lines. Text in braces stays as it is.
func lines(events ...string) []byte {
	var body []byte
	for _, text := range events {
		if !strings.HasPrefix(text, "{") {
			head, key, _ := strings.Cut(text, " ")
			name, at, _ := strings.Cut(head, "@")
			text = fmt.Sprintf(`{"Name":%q,"k":%q`, name, key)
			if n, err := strconv.Atoi(at); err == nil {
				text += fmt.Sprint(`,"OccurrenceTime":`, second(n).UnixMilli())
			}
			text += "}"
		}
		body = append(append(body, text...), '\n')
	}
	return body
}

// describe writes a derived event as "5 k", at second 5.
func describe(t *testing.T, text []byte) string {
	var out struct {
		OccurrenceTime time.Time
		K              string
	}
	must(t, json.Unmarshal(text, &out))
	return fmt.Sprint(out.OccurrenceTime.Sub(epoch).Seconds(), " ", out.K)
}

// numbered formats the numbers from 0 up to n.
func numbered(n int, format string) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}
