//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/portent-cep/portent/scenarios/internal/score"
)

// contest is the measurement of one workload.
type contest struct {
	*bench
	workload
	// want has the alerts of `portent run`.
	want      alerts
	portentMB float64
	peerMB    []float64
	rows      []score.Row
}

// expected is where the output of `portent run` is kept.
func (c *contest) expected() string { return c.output + "." + c.name }

func (c *contest) newPortent() *portent {
	return &portent{bench: c.bench, rules: filepath.Join(c.root, c.network)}
}

func (c *contest) weighPortent() error {
	own := c.newPortent()
	for range c.rounds {
		if _, err := own.pass(fromFile); err != nil {
			return err
		}
	}
	c.portentMB = float64(own.peakRSS) / 1e6
	return os.Rename(c.output, c.expected())
}

// weighPeers gives each peer little more heap than it needs, whatever that costs it in speed.
func (c *contest) weighPeers() (err error) {
	if c.want, err = readAlerts(c.expected()); err != nil {
		return err
	}
	if len(c.want) == 0 {
		return errors.New("the stream is too short to give an alert")
	}
	for _, p := range c.peers {
		heap := p.tightHeap * ((c.Cards + defaultCards - 1) / defaultCards)
		fmt.Fprintf(c.log, "%s: weighing %s with a heap of %d MB\n", c.name, p.title, heap)
		j, err := c.startJVM(p.engine, c.name, tightFlags(heap))
		if err != nil {
			return err
		}
		if err := errors.Join(c.verify(j, fromFile), j.stop()); err != nil {
			return fmt.Errorf("%s: %w", p.title, err)
		}
		c.peerMB = append(c.peerMB, float64(j.peakRSS)/1e6)
	}
	return nil
}

func (c *contest) race() error {
	own := c.newPortent()
	if err := c.verify(own, fromMemory); err != nil {
		return err
	}
	for i, p := range c.peers {
		fmt.Fprintf(c.log, "%s: timing %s, on %d alerts\n", c.name, p.title, len(c.want))
		j, err := c.startJVM(p.engine, c.name, append(roomyFlags(), c.javaFlags...))
		if err != nil {
			return err
		}
		file, fileErr := c.alternate(own, j, fromFile)
		var memory duel
		if err = fileErr; err == nil {
			memory, err = c.alternate(own, j, fromMemory)
		}
		if err := errors.Join(err, j.stop()); err != nil {
			return fmt.Errorf("%s: %w", p.title, err)
		}
		c.record(p, file, memory, c.peerMB[i])
	}
	return nil
}

// duel has a cost for each round.
type duel struct{ own, other []cost }

// alternate warms the other engine up and checks its alerts. Then the two take turns.
func (c *contest) alternate(own, other contender, from string) (d duel, err error) {
	var spent cost
	passes := 0
	for ; passes == 0 || passes < c.warmUps && !spent.warm(); passes++ {
		if spent, err = other.pass(from); err != nil {
			return d, err
		}
	}
	fmt.Fprintf(c.log, "  from %s: warm-up pass %d took %.2f s, and the JIT compiler %.2f s\n", from, passes, spent.Wall.Seconds(), spent.Compiling.Seconds())
	if err := c.checkOutput(); err != nil {
		return d, err
	}
	d = duel{make([]cost, c.rounds), make([]cost, c.rounds)}
	for i := range c.rounds {
		if d.other[i], err = c.timed(other, from); err != nil {
			return d, err
		}
		if d.own[i], err = c.timed(own, from); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (c *contest) verify(who contender, from string) error {
	if _, err := who.pass(from); err != nil {
		return err
	}
	return c.checkOutput()
}

func (c *contest) checkOutput() error {
	got, err := readAlerts(c.output)
	if err != nil {
		return err
	}
	return got.mustEqual(c.want)
}

// timed only counts the alerts, so that a pass that skipped some work cannot pass for a fast one.
func (c *contest) timed(who contender, from string) (cost, error) {
	spent, err := who.pass(from)
	if err != nil {
		return spent, err
	}
	n, err := countLines(c.output)
	if err == nil && n != len(c.want) {
		err = fmt.Errorf("a timed pass gave %d alerts, not %d", n, len(c.want))
	}
	return spent, err
}

func (c *contest) record(p peer, file, memory duel, peerMB float64) {
	row := func(from, unit string, d duel, figure func(cost) float64) score.Row {
		r := score.Row{Work: c.title, Beside: p.title, From: from, Unit: unit, Detail: true}
		for i := range d.own {
			r.Portent, r.Other = append(r.Portent, figure(d.own[i])), append(r.Other, figure(d.other[i]))
		}
		return r
	}
	rate := func(from string, d duel) score.Row {
		r := row(from, "events a second", d, func(spent cost) float64 { return float64(c.Events) / spent.Wall.Seconds() })
		r.Rate = true
		return r
	}
	cpu := func(from string, d duel) score.Row {
		return row(from, "CPU ns an event", d, func(spent cost) float64 { return float64(spent.CPU) / float64(c.Events) })
	}
	speed := rate(fromFile, file)
	speed.Target, speed.Detail = p.faster, false
	size := score.Row{
		Work: c.title, Beside: p.title, From: fromFile, Unit: "MB at the peak",
		Portent: []float64{c.portentMB}, Other: []float64{peerMB}, Target: p.smaller, Detail: p.smaller == 0,
	}
	c.rows = append(c.rows, speed, cpu(fromFile, file), size, rate(fromMemory, memory), cpu(fromMemory, memory))
}
