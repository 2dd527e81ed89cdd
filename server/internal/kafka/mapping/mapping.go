// Package mapping says which topics a network reads and writes, and makes the records of its events. It does no I/O, but to read a sensor table.
package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/source"
)

// Mapping is all the topics of a server.
type Mapping struct {
	In  []In
	Out []Out
	// DeadLetters is a topic, or empty.
	DeadLetters string
}

// Networks names some. With no names it stands for all.
type Networks []string

// Has reports whether a network is among them.
func (n Networks) Has(name string) bool { return len(n) == 0 || slices.Contains(n, name) }

func (n Networks) overlap(other Networks) bool {
	return len(n) == 0 || slices.ContainsFunc(n, other.Has)
}

// In is a topic that networks read.
type In struct {
	source.Topic
	Networks Networks
	// Latest makes a network that has never read the topic begin at its end.
	Latest bool
}

// Out is a topic that networks write.
type Out struct {
	Topic    string
	Networks Networks
	// Types, unless it is empty, names those to write, inputs too.
	Types []string
	// Key is an attribute's name, or empty.
	Key  string
	Form Form
}

// Form is how an event is written.
type Form string

// SPEEDD is Envelope, with the key 1 and the events that the network's consumers list.
const (
	JSON     Form = "json"
	Envelope Form = "envelope"
	SPEEDD   Form = "speedd"
)

// MaxOut bounds the outputs, and so the records of one event.
const MaxOut = 256

// Parse reads the values of --kafka-in, --kafka-out and --kafka-dead-letters.
func Parse(in, out []string, deadLetters string) (*Mapping, error) {
	m := &Mapping{DeadLetters: deadLetters}
	for _, text := range in {
		one, err := parseIn(text)
		if err == nil && slices.ContainsFunc(m.In, func(other In) bool { return other.Name == one.Name && other.Networks.overlap(one.Networks) }) {
			err = errors.New("a network would read this topic twice")
		}
		if err != nil {
			return nil, fmt.Errorf("--kafka-in %s: %w", text, err)
		}
		m.In = append(m.In, one)
	}
	for _, text := range out {
		one, err := parseOut(text)
		if err != nil {
			return nil, fmt.Errorf("--kafka-out %s: %w", text, err)
		}
		m.Out = append(m.Out, one)
	}
	slices.SortStableFunc(m.In, func(a, b In) int { return strings.Compare(a.Name, b.Name) })
	switch {
	case len(out) > MaxOut:
		return nil, fmt.Errorf("--kafka-out may be given %d times", MaxOut)
	case deadLetters != "" && !IsName(deadLetters):
		return nil, fmt.Errorf("--kafka-dead-letters %s: %w", deadLetters, errBadTopic)
	}
	return m, m.refuseLoops()
}

// Inputs returns those of a network, by name.
func (m *Mapping) Inputs(network string) []In {
	return slices.DeleteFunc(slices.Clone(m.In), func(in In) bool { return !in.Networks.Has(network) })
}

// Outputs returns those of a network.
func (m *Mapping) Outputs(network string) []Out {
	return slices.DeleteFunc(slices.Clone(m.Out), func(out Out) bool { return !out.Networks.Has(network) })
}

// Writes reports whether a network may have any record to write.
func (m *Mapping) Writes(network string) bool {
	return len(m.Outputs(network)) > 0 || m.DeadLetters != "" && len(m.Inputs(network)) > 0
}

// Readers counts those of some networks that read a topic.
func (m *Mapping) Readers(topic string, networks []string) (count int) {
	for _, in := range m.In {
		if in.Name != topic {
			continue
		}
		if count += len(in.Networks); len(in.Networks) == 0 {
			count += len(networks)
		}
	}
	return count
}

// Topics names the inputs and the outputs, each once. Servers may share the dead letters, which are not among them.
func (m *Mapping) Topics() (in, out []string) {
	for _, one := range m.In {
		in = append(in, one.Name)
	}
	for _, one := range m.Out {
		out = append(out, one.Topic)
	}
	slices.Sort(out)
	return slices.Compact(in), slices.Compact(out)
}

// refuseLoops looks at no rules, since those can change while the topics cannot.
func (m *Mapping) refuseLoops() error {
	outs := m.Out
	if m.DeadLetters != "" {
		outs = append(slices.Clone(outs), Out{Topic: m.DeadLetters})
	}
	cleared := map[string]bool{}
	var visit func(path []string) error
	visit = func(path []string) error {
		topic := path[len(path)-1]
		if first := slices.Index(path, topic); first < len(path)-1 {
			return fmt.Errorf("the topics form a loop, in which a network would read its own output: %s; "+
				"use another topic, or keep the networks apart with ?network=NAME", strings.Join(path[first:], " -> "))
		}
		for _, in := range m.In {
			for _, out := range outs {
				if cleared[topic] || in.Name != topic || !in.Networks.overlap(out.Networks) {
					continue
				}
				if err := visit(append(path, out.Topic)); err != nil {
					return err
				}
			}
		}
		cleared[topic] = true
		return nil
	}
	for _, in := range m.In {
		if err := visit([]string{in.Name}); err != nil {
			return err
		}
	}
	return nil
}
