package engine

import (
	"fmt"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/warm"
	"github.com/portent-cep/portent/internal/wire"
)

// States are, in the encodings of package wire:
//
//	the snapshot's format | the clock and the number of the last input | each rule's name, meaning and section, as in a snapshot
//
// They are empty if the lead has not started.
func (u *understudy) States() (warm.States, error) {
	if u.err != nil || !u.own.started {
		return nil, u.err
	}
	if err := u.checkRoom(); err != nil {
		return nil, err
	}
	var w, section wire.Writer
	w.Uint(snapshotFormat)
	w.Int(u.lead.intake.watermark)
	w.Uint(u.lead.intake.numbered)
	for _, copies := range u.own.rules {
		section.Bytes = section.Bytes[:0]
		saveRule(copies, &section)
		w.Text(copies[0].Name)
		w.Block(copies[0].Meaning[:])
		w.Block(section.Bytes)
	}
	return w.Bytes, nil
}

// checkRoom refuses states that would stop the engine which took them.
func (u *understudy) checkRoom() error {
	parts := u.lane.parts()
	for _, s := range model.Successions(u.lead.network.Rules, u.part.Network.Rules) {
		if s.Unchanged() {
			for _, r := range u.lead.rules[s.Before.Index] {
				parts += r.census().Parts + len(r.hushed.queue)
			}
		}
	}
	if limit := u.own.limits.Windows; parts > limit {
		return fmt.Errorf("with the rules that are kept, more than %d windows and partitions would be open", limit)
	}
	return nil
}

// version names a rule with one meaning.
type version struct{ name, meaning string }

func versionOf(r *model.Rule) version { return version{r.Name, string(r.Meaning[:])} }

// readStates returns each rule's section, if the states were saved just where e stands.
func (e *Engine) readStates(states warm.States) (map[version][]byte, error) {
	if len(states) == 0 {
		return nil, nil
	}
	r, sections := &wire.Reader{Bytes: states}, map[version][]byte{}
	if format := r.Uint(); format > snapshotFormat {
		return nil, fmt.Errorf("the caught-up state has format %d, and this Portent reads up to %d; use a newer one", format, snapshotFormat)
	}
	r.Require(r.Int() == e.intake.watermark && r.Uint() == e.intake.numbered)
	for len(r.Bytes) > 0 {
		rule := version{r.Text(), r.Text()}
		sections[rule] = r.Block()
	}
	return sections, r.Err
}
