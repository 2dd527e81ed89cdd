package main

import (
	"os"
	"testing"
)

func TestTheSearchFindsTheLimitFromAnyGuess(t *testing.T) {
	for _, limit := range []float64{0.1e6, 0.7e6, 1e6, 1.9e6, 12e6} {
		s := newSearch(1e6)
		for range 12 {
			s.learn(s.next(), s.next() <= limit)
		}
		if s.borne > limit || s.borne < 0.96*limit {
			t.Errorf("found %v for a limit of %v", s.borne, limit)
		}
	}
}

func TestARateThatWasNotSentIsNotClaimed(t *testing.T) {
	const senderLimit = 1.5e6
	s := newSearch(1e6)
	for range 6 {
		s.learn(min(s.next(), senderLimit), true)
	}
	if s.borne != senderLimit {
		t.Errorf("claimed %v", s.borne)
	}
}

func TestAnyDifferenceInTheVerdictsShows(t *testing.T) {
	reference, err := readReference("true anomaly = 1\nfalse negative = 18446744073709551615\n\npackets received = 7\ntrue negatives = 1\n", "")
	if err != nil || reference.packets != 7 {
		t.Fatal(reference, err)
	}
	const (
		anomaly  = `{"key":"1","flagged":true,"biased":true}` + "\n"
		missed   = `{"key":"18446744073709551615","flagged":false,"biased":true}` + "\n"
		negative = `{"key":"2","flagged":false,"biased":false}` + "\n"
	)
	for out, same := range map[string]bool{
		anomaly + negative + missed: true,
		anomaly + missed:            false,
		missed + anomaly + negative: false,
		`{"key":"1","flagged":true,"biased":false}` + "\n" + missed + negative: false,
	} {
		portent, err := readPortent(out, "  7 packets read, 0 lost\n")
		if err != nil || portent.packets != 7 || (portent.equal(reference.verdicts) == nil) != same {
			t.Errorf("%s: got %v, %v", out, portent, err)
		}
	}
}

func TestASmallRun(t *testing.T) {
	c := config{reference: os.Getenv("PORTENT_TEST_FIREHOSE"), streams: "123", searches: 1}
	c.shrink()
	rows, err := measure(c, t.Output())
	if err != nil || len(rows) != 6 {
		t.Fatal(rows, err)
	}
	for _, r := range rows {
		if (r.Skipped == "") == (len(r.Portent) == 0) || len(r.Portent) != len(r.Other) {
			t.Errorf("%+v", r)
		}
	}
	if c.reference == "" {
		t.Skip("nothing was measured: PORTENT_TEST_FIREHOSE names no directory with the reference")
	}
}
