package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func offering(run, known, held string, generation int32) offer {
	return offer{server{Run: run}, strings.Fields(known), strings.Fields(held), generation}
}

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		offers []offer
		want   map[string]string
	}{
		"new networks are spread":        {[]offer{offering("a", "x y", "", 0), offering("b", "x y z", "", 0)}, map[string]string{"x": "a", "y": "b", "z": "a"}},
		"a new server takes no only one": {[]offer{offering("a", "x", "", 0), offering("b", "x", "x", 4)}, map[string]string{"x": "b"}},
		"one that moves is first let go": {[]offer{offering("a", "x y", "x y", 4), offering("b", "x y", "", 0)}, map[string]string{"x": "a", "y": ""}},
		"a server that wakes gives way":  {[]offer{offering("a", "x", "x", 3), offering("b", "x", "x", 4)}, map[string]string{"x": "b"}},
		"a deleted network has no home":  {[]offer{offering("a", "", "x", 3)}, map[string]string{}},
	} {
		if diff := cmp.Diff(c.want, plan(c.offers)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestTheSecondPlanIsEvenAndTheThirdIsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		offers, homes := make([]offer, 1+random.IntN(6)), map[string]string{}
		for id := range random.IntN(20) {
			homes[fmt.Sprint(id)] = fmt.Sprint(random.IntN(1 + random.IntN(8)))
		}
		next := func() (loads []int) {
			for i := range offers {
				offers[i] = offer{server: server{Run: fmt.Sprint(i)}, Known: slices.Sorted(maps.Keys(homes))}
				offers[i].Held = slices.DeleteFunc(slices.Clone(offers[i].Known), func(id string) bool { return homes[id] != offers[i].Run })
				loads = append(loads, len(offers[i].Held))
			}
			homes = plan(offers)
			return loads
		}
		next()
		next()
		second := homes
		if loads := next(); slices.Max(loads) > slices.Min(loads)+1 || !maps.Equal(homes, second) || slices.Contains(slices.Collect(maps.Values(homes)), "") {
			t.Fatalf("the loads are %v, and %v became %v", loads, second, homes)
		}
	}
}
