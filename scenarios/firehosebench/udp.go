package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/portent-cep/portent/internal/udp"
	"github.com/portent-cep/portent/scenarios/firehose"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

const maxLoss = 0.01

// search narrows down the highest rate that a program bears.
type search struct {
	// borne is the highest rate that passed, or 0, and the next trial lies between low and high.
	borne, low, high float64
	failed           bool
}

// newSearch takes a guess, which may be out by any factor.
func newSearch(guess float64) *search { return &search{low: guess / 2.5, high: guess * 2.5} }

func (s *search) next() float64 { return math.Sqrt(s.low * s.high) }

// learn takes the rate that was reached in the trial of next, which is less if the sender fell behind.
func (s *search) learn(reached float64, passed bool) {
	if tried := s.next(); passed {
		s.borne, s.low = max(s.borne, min(reached, tried)), tried
	} else {
		s.high, s.failed = min(reached, tried), true
	}
	// An end that no trial has confirmed gives way.
	if s.borne == 0 {
		s.low = s.high / 2.5
	}
	if !s.failed {
		s.high = s.low * 2.5
	}
}

// overUDP searches for both sides by turns, so that a drift in the machine's speed touches both.
func (t *contest) overUDP(packets [][]byte) (rates [2]float64, err error) {
	// socketCost is about what receiving adds to a datum, in nanoseconds.
	const socketCost, extraTrials = 30, 12
	var searches [2]*search
	for i := range searches {
		searches[i] = newSearch(1e9 / (score.SpreadOf(t.costs[i]).Median + socketCost))
	}
	for n := range t.trials + extraTrials {
		for i, s := range searches {
			if n >= t.trials && s.borne > 0 {
				continue
			}
			reached, loss, err := t.try(i, packets, s.next())
			if err != nil {
				return rates, err
			}
			fmt.Fprintf(t.log, "FireHose %d over UDP: %s loses %.2f%% at %.2f million datums a second (%.2f asked of the sender)\n",
				t.Stream, t.sides[i].name, 100*loss, reached/1e6, s.next()/1e6)
			s.learn(reached, loss < maxLoss)
		}
	}
	for i, s := range searches {
		if rates[i] = s.borne; s.borne == 0 {
			return rates, fmt.Errorf("%s loses packets at every rate", t.sides[i].name)
		}
	}
	return rates, nil
}

// try sends to a fresh process at so many datums a second, from the stream's start and round again if need be.
func (t *contest) try(side int, packets [][]byte, rate float64) (reached, loss float64, err error) {
	var sent int64
	result, err := t.sides[side].run("", func(address string, ended <-chan struct{}) error {
		socket, err := udp.Dial(address)
		if err != nil {
			return err
		}
		defer socket.Close()
		ctx, cancel := context.WithTimeout(context.Background(), t.trial)
		defer cancel()
		started := time.Now()
		if sent, err = firehose.Send(ctx, cycle(packets), socket.Write, rate/float64(t.PerPacket())); err != nil {
			return err
		}
		reached = float64(sent) * float64(t.PerPacket()) / time.Since(started).Seconds()
		return t.SendStop(context.Background(), socket.Write, func() bool {
			select {
			case <-ended:
				return true
			default:
				return false
			}
		})
	})
	if err == nil && result.packets == sent && !result.agrees(t.verdicts[side]) {
		err = fmt.Errorf("%s lost no packet, but judged otherwise than from the file", t.sides[side].name)
	}
	return reached, 1 - float64(result.packets)/float64(sent), err
}

func cycle(packets [][]byte) firehose.Stream {
	var rest [][]byte
	return func(most int) (next [][]byte) {
		if len(rest) == 0 {
			rest = packets
		}
		most = min(most, len(rest))
		next, rest = rest[:most], rest[most:]
		return next
	}
}
