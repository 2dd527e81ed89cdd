package metering

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type bounds struct{ LowerLimit, UpperLimit *float64 }

func (b bounds) command() Command {
	return Command{Lower: b.LowerLimit, Upper: b.UpperLimit, Until: Never}
}

type costExpected struct {
	Room, DeltaTWT, DeltaTTT float64
	BreakEven                *float64
	Coordinate               bool
}

type lawExpected struct {
	Rate      float64
	Reason    string
	PhaseTime int64 `json:"phase_time"`
}

type limitsExpected struct {
	LowerLimit, UpperLimit *float64
	Accepted               bool
	ControlType            string
}

type stepExpected struct {
	Active              bool
	HoldTarget          float64
	SendTargetOccupancy *float64
}

type vectors struct {
	ExpectedCost []struct {
		Name  string
		Input struct {
			Traffic
			Certainty, HorizonMinutes, LengthKm, Storage, UpstreamStorage, CapacityDrop, CongestionHours float64
		}
		Expect costExpected
	}
	Control []struct {
		Name  string
		Input struct {
			Traffic
			bounds
			Active                                    bool
			PassageFlow, ArrivalFlow, TargetOccupancy float64
		}
		Expect lawExpected
	}
	Limits []struct {
		Command bounds
		Expect  limitsExpected
	}
	Sequences []struct {
		Name  string
		Steps []struct {
			Density, Queue float64
			Events         []struct {
				Name                       string
				Certainty, TargetOccupancy float64
			}
			Expect stepExpected
		}
	}
}

func readVectors(t *testing.T) (v vectors) {
	text, _ := os.ReadFile("../../testdata/coordination.json")
	if err := json.Unmarshal(text, &v); err != nil || len(v.ExpectedCost)*len(v.Control)*len(v.Limits)*len(v.Sequences) == 0 {
		t.Fatal("no vectors:", err)
	}
	return v
}

func same(t *testing.T, name string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-8)); diff != "" {
		t.Errorf("%s, -want +got:\n%s", name, diff)
	}
}

func when(ok bool, x float64) *float64 {
	if ok {
		return &x
	}
	return nil
}

func usualSite() *Site {
	s := &Site{Storage: 50, Upstream: &Site{Storage: 50}, Settings: &Settings{
		Period: 60_000, CapacityDrop: 0.1, CongestionHours: 1.5, TargetShare: 0.92, DensityGain: 25, TrendGain: 45, MinimumRate: 180, Coordinate: true,
	}}
	s.Length = 0.5
	return s
}

func TestTheExpectedCostsVectors(t *testing.T) {
	for _, c := range readVectors(t).ExpectedCost {
		s, in := usualSite(), c.Input
		s.Length, s.Storage, s.Upstream.Storage, s.CapacityDrop, s.CongestionHours = in.LengthKm, in.Storage, in.UpstreamStorage, in.CapacityDrop, in.CongestionHours
		w := s.weigh(&in.Traffic, in.Certainty, in.HorizonMinutes/60)
		same(t, c.Name, c.Expect, costExpected{w.Room, w.Waiting, w.Travel, when(!math.IsNaN(w.BreakEven()), w.BreakEven()), w.Agrees()})
	}
}

func TestTheLawsVectors(t *testing.T) {
	for _, c := range readVectors(t).Control {
		in, limits := c.Input, NoLimits
		in.Arrivals, in.Passage, in.CriticalDensity = in.ArrivalFlow, in.PassageFlow, 60
		_ = limits.Apply(in.command(), 0) // An empty one leaves no limits.
		d := usualSite().law(&in.Traffic, in.Active, in.TargetOccupancy).within(&limits)
		same(t, c.Name, c.Expect, lawExpected{d.Rate, d.Reason, d.GreenSeconds()})
	}
}

func TestTheLimitsVectors(t *testing.T) {
	l := NoLimits
	for _, c := range readVectors(t).Limits {
		err := l.Apply(c.Command.command(), 0)
		same(t, "limits", c.Expect, limitsExpected{when(l.Lower >= 0, l.Lower), when(l.Upper >= 0, l.Upper), err == nil, l.ControlType()})
	}
}

func TestTheSequencesVectors(t *testing.T) {
	kinds := map[string]Kind{
		"Congestion": Congestion, "PredictedCongestion": Forecast, "PredictedRampOverflow": Forecast,
		"ClearCongestion": CongestionClear, "ClearOnRampOverflow": OverflowClear, "CoordinateRamps": HoldRequest,
	}
	for _, c := range readVectors(t).Sequences {
		var control Control
		for _, step := range c.Steps {
			traffic := &Traffic{Density: step.Density, Queue: step.Queue, CriticalDensity: 60, Capacity: 4400}
			for _, e := range step.Events {
				control.hear(usualSite(), traffic, &Detection{Kind: kinds[e.Name], Certainty: e.Certainty, Share: e.TargetOccupancy})
			}
			share, tell := control.step(usualSite(), traffic)
			same(t, c.Name, step.Expect, stepExpected{control.Metering, control.Hold, when(tell, share)})
		}
	}
}
