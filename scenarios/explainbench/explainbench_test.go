//go:build unix

package main

import (
	"io"
	"testing"
	"time"

	"github.com/portent-cep/portent/scenarios/internal/payments"
)

// measure checks each answer itself.
func TestEveryTypeOfFraudAlertIsExplained(t *testing.T) {
	workload := payments.Workload{Events: 6000, Cards: 200, Seed: 1, Spacing: 200 * time.Millisecond}
	times, err := measure(config{Workload: workload, batch: 500, samples: 2, clock: "event", parent: t.TempDir()}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if len(times) != 8 {
		t.Errorf("want two questions about each of four types, got %v", times)
	}
}
