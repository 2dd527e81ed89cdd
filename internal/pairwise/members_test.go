package pairwise_test

import (
	"testing"

	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

func TestMembers(t *testing.T) {
	m := pairwise.NewPortable(0)
	pairwisetest.MeetsVectors(t, m, 1e-9)
	pairwisetest.MeetsDefinition(t, m, 1e-9, pairwisetest.Size{Markets: 20, Series: 40, Bars: 60})
	pairwisetest.ChangesNoRow(t, m, pairwisetest.Size{Markets: 20, Series: 40, Bars: 60})
}
