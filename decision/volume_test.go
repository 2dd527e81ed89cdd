package decision_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

const minute = 60_000

type sale struct {
	key, minute int
	amount      float64
}

// sales has bursts and long gaps, and begins before 1970.
func sales(random *rand.Rand) (all []sale) {
	for at := -30; len(all) < 400; at += random.IntN(2) {
		one := sale{random.IntN(3), at, float64(1 + random.IntN(9))}
		switch random.IntN(40) {
		case 0:
			at += random.IntN(200)
		case 1, 2:
			one.amount *= 20
		}
		all = append(all, one)
	}
	return all
}

// alarmsByDefinition goes through every minute of every key, and names each alarm by its key and time.
func alarmsByDefinition(all []sale) map[string]float64 {
	alarms, end := map[string]float64{}, all[len(all)-1].minute
	for key := range 3 {
		first := all[slices.IndexFunc(all, func(s sale) bool { return s.key == key })].minute
		v := make([]float64, end-first+1)
		for _, s := range all {
			if s.key == key {
				v[s.minute-first] += s.amount
			}
		}
		level, trend := v[0], 0.0
		for k := 1; k < end-first; k++ {
			next := 0.5*v[k] + 0.5*(level+trend)
			if level, trend = next, 0.3*(next-level)+0.7*trend; k < 10 {
				continue
			}
			var sum, squares float64
			for _, x := range v[k-10 : k] {
				sum, squares = sum+x, squares+x*x
			}
			if excess := level + trend - sum/10 - 3*math.Sqrt(squares/10-sum*sum/100); excess > 0 && v[k] > sum/10 {
				alarms[fmt.Sprint(key, " at ", first+k+1)] = excess
			}
		}
	}
	return alarms
}

// replaySales also sends each as a Call, for the rule that has a diary.
func replaySales(t *testing.T, all []sale, restarts bool) (lines []string) {
	t.Helper()
	network := load(t, "volume")
	e := engine.New(network, engine.Options{})
	for i, s := range all {
		for _, name := range []string{"Sale", "Call"} {
			input, err := network.ParseEvent(fmt.Appendf(nil, `{"Name": %q, "id": "%d", "amount": %v, "OccurrenceTime": %d}`, name, s.key, s.amount, s.minute*minute+i))
			if err == nil {
				_, err = e.Apply([]*epn.Event{input}, func(derived []*epn.Event) error {
					for _, d := range derived {
						text, _ := d.MarshalJSON()
						lines = append(lines, string(text))
					}
					return nil
				})
			}
			if err == nil && restarts {
				e, err = engine.Restore(network, e.Snapshot(), engine.Options{Shards: 1 + i%3})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return lines
}

func TestVolumeAlarmsAreThoseOfTheDefinitionAcrossRestarts(t *testing.T) {
	for seed := range uint64(5) {
		all := sales(rand.New(rand.NewPCG(seed, 0)))
		lines, want, found := replaySales(t, all, false), alarmsByDefinition(all), 0
		if !slices.Equal(lines, replaySales(t, all, true)) {
			t.Errorf("seed %d: restarts change the events", seed)
		}
		for _, line := range lines {
			var e struct {
				Name, ID       string
				Excess         float64
				OccurrenceTime time.Time
			}
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatal(err)
			}
			if e.Name != "Alarm" {
				continue
			}
			excess, known := want[fmt.Sprint(e.ID, " at ", e.OccurrenceTime.UnixMilli()/minute)]
			if found++; !known || math.Abs(excess-e.Excess) > 1e-9 {
				t.Errorf("seed %d: the excess should be %v in %s", seed, excess, line)
			}
		}
		if found != len(want) || found < 5 {
			t.Errorf("seed %d: there are %d alarms of %d", seed, found, len(want))
		}
	}
}
