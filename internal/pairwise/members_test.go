package pairwise_test

import (
	"fmt"
	"testing"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// eachLocal also gives the bound that the member's arithmetic has to meet.
func eachLocal(t *testing.T, test func(t *testing.T, member pairwise.Member, bound float64)) {
	for _, member := range pairwise.Locals(0) {
		bound := 1e-4
		if member.Name() == pairwise.Portable {
			bound = 1e-9
		}
		t.Run(fmt.Sprint(member), func(t *testing.T) { test(t, member, bound) })
	}
}

func markets(n int) int {
	if testing.Short() {
		return max(1, n/10)
	}
	return n
}

func TestOwnValuesMeetTheVectors(t *testing.T) { eachLocal(t, pairwisetest.MeetsVectors) }

func TestOwnValuesMeetTheDefinition(t *testing.T) {
	eachLocal(t, func(t *testing.T, member pairwise.Member, bound float64) {
		pairwisetest.MeetsDefinition(t, member, bound, pairwisetest.Size{Markets: markets(30), Series: 70, Bars: 40})
		pairwisetest.MeetsDefinition(t, member, bound, pairwisetest.Size{Markets: markets(10), Series: 40, Bars: 150})
		pairwisetest.MeetsDefinition(t, member, bound, pairwisetest.Size{Markets: markets(10), Series: 6, Bars: 1800})
	})
}

func TestNoMemberChangesARow(t *testing.T) {
	eachLocal(t, func(t *testing.T, member pairwise.Member, _ float64) {
		pairwisetest.ChangesNoRow(t, member, pairwisetest.Size{Markets: markets(30), Series: 50, Bars: 20})
	})
}
