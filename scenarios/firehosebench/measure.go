package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/portent-cep/portent/scenarios/firehose"
	"github.com/portent-cep/portent/scenarios/internal/score"
)

// targets has, by stream, how many times as fast as the reference Portent is to be.
var targets = [...]struct{ file, udp float64 }{1: {1.5, 1.2}, 2: {3, 2}, 3: {3, 2}}

// contest is one stream, with the two programs that take it.
type contest struct {
	config
	firehose.Settings
	log io.Writer
	// sides has the reference and then Portent, and the other arrays follow that order.
	sides [2]analytic
	path  string
	// verdicts are those of the whole stream, and costs the CPU nanoseconds for a datum in each round.
	verdicts [2]verdicts
	costs    [2][]float64
}

// measure says on log what it is doing.
func measure(c config, log io.Writer) (rows []score.Row, err error) {
	dir, err := os.MkdirTemp("", "firehosebench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	skipped := whySkipped(c)
	var built programs
	if skipped == "" {
		if built, err = prepare(c, dir); err != nil {
			return nil, err
		}
	}
	var udpRows []score.Row
	for stream := firehose.PowerLaw; stream <= firehose.TwoLevel; stream++ {
		if !strings.Contains(c.streams, fmt.Sprint(stream)) {
			continue
		}
		file := score.Row{Work: fmt.Sprintf("FireHose %d from a file", stream), Beside: "the C++ reference", Unit: "CPU ns a datum", Target: targets[stream].file, Skipped: skipped}
		udp := score.Row{Work: fmt.Sprintf("FireHose %d over UDP", stream), Beside: file.Beside, Unit: "datums a second", Rate: true, Target: targets[stream].udp, Skipped: skipped}
		if skipped == "" {
			t := &contest{config: c, Settings: firehose.Settings{Stream: stream, Seed: 1}, log: log, sides: built.sides(stream), path: filepath.Join(dir, "stream.firehose")}
			if err := t.run(built, &file, &udp); err != nil {
				return nil, fmt.Errorf("FireHose %d: %w", stream, err)
			}
		}
		if rows = append(rows, file); c.searches > 0 {
			udpRows = append(udpRows, udp)
		}
	}
	return append(rows, udpRows...), nil
}

func (t *contest) run(built programs, file, udp *score.Row) error {
	if err := t.writeStream(); err != nil {
		return err
	}
	if t.Stream == firehose.TwoLevel {
		if err := t.compareHasty(built); err != nil {
			return err
		}
	}
	for range t.rounds {
		if err := t.fromFile(); err != nil {
			return err
		}
	}
	file.Other, file.Portent = t.costs[0], t.costs[1]
	if t.searches == 0 {
		return nil
	}
	packets, err := t.loadStream()
	for i := 0; i < t.searches && err == nil; i++ {
		var rates [2]float64
		rates, err = t.overUDP(packets)
		udp.Other, udp.Portent = append(udp.Other, rates[0]), append(udp.Portent, rates[1])
	}
	return err
}

// compareHasty is not timed.
func (t *contest) compareHasty(built programs) (err error) {
	hasty := *t
	if hasty.sides, err = built.hastySides(filepath.Dir(t.path)); err != nil {
		return err
	}
	fmt.Fprint(t.log, "Judging at the second value: ")
	if err = hasty.fromFile(); err == nil && len(hasty.verdicts[0].listed) == 0 {
		err = errors.New("there is no verdict to compare; give more -packets")
	}
	return err
}

func (t *contest) writeStream() error {
	file, err := os.Create(t.path)
	if err != nil {
		return err
	}
	_, err = firehose.Send(context.Background(), firehose.New(t.Settings).Packets(t.packets), firehose.Text(file), 0)
	// Without the sync, the kernel would write the file out during the measurements.
	return errors.Join(err, file.Sync(), file.Close())
}

func (t *contest) loadStream() (packets [][]byte, err error) {
	text, err := os.ReadFile(t.path)
	for len(text) > 0 {
		end := bytes.IndexByte(text[1:], 'p') + 1
		if end == 0 {
			end = len(text)
		}
		packets, text = append(packets, text[:end]), text[end:]
	}
	return packets, err
}

// fromFile runs each side once. A round counts only if both read every packet and judge alike.
func (t *contest) fromFile() error {
	for i, side := range t.sides {
		result, err := side.run(t.path, nil)
		if err != nil {
			return err
		}
		if result.packets != t.packets {
			return fmt.Errorf("%s read %d of %d packets", side.name, result.packets, t.packets)
		}
		t.verdicts[i], t.costs[i] = result.verdicts, append(t.costs[i], float64(result.cpu)/float64(t.packets*int64(t.PerPacket())))
	}
	if err := t.verdicts[1].equal(t.verdicts[0]); err != nil {
		return err
	}
	last := len(t.costs[0]) - 1
	fmt.Fprintf(t.log, "FireHose %d from a file: the same %d verdicts; %.1f ns a datum for the reference, %.1f for Portent\n",
		t.Stream, len(t.verdicts[0].listed)+t.verdicts[0].trueNegatives, t.costs[0][last], t.costs[1][last])
	return nil
}
