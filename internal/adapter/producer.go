package adapter

import (
	"cmp"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
)

const (
	defaultPoll  = time.Second
	shortestPoll = 10 * time.Millisecond
)

// Producer is a source of a network's events. It is safe for concurrent use.
type Producer struct {
	Adapter
	// Poll is the wait before it looks for more, and Delay that between the lines of a File.
	Poll, Delay time.Duration

	network *model.Network
	// closes is set if the text of an event shows where it ends.
	closes bool
}

// Producers lists a network's, the inactive ones too.
func Producers(network *model.Network) []*Producer {
	var all []*Producer
	taken := map[string]bool{}
	for _, declared := range network.Producers {
		p := &Producer{Adapter: describe(declared, taken), network: network}
		if p.Inactive == nil {
			p.Inactive = p.configure(declared.Properties)
		}
		all = append(all, p)
	}
	return all
}

func (p *Producer) configure(given properties) error {
	formatter := strings.ToLower(given.get("formatter"))
	p.closes = formatter == "xml" || strings.HasPrefix(formatter, "json")
	poll, badPoll := given.duration("pollingInterval", defaultPoll)
	p.Poll = max(poll, shortestPoll)
	var badDelay error
	if p.Type == "File" {
		p.Delay, badDelay = given.duration("sendingDelay", 0)
	}
	body, badFormat := source.Decode(p.Input(), nil, p.network, source.Options{})
	if badFormat == nil {
		body.Release()
	}
	return cmp.Or(badFormat, badPoll, badDelay)
}

// Input is the name under which package source reads the producer's text.
func (p *Producer) Input() string { return source.ProducerInput(p.Name) }

// Line is what one line of a producer's file holds.
type Line struct {
	// Sound is set if nothing in it would be refused.
	Sound bool
	// Whole is set if, besides, it cannot be the start of a longer line.
	Whole bool
	// Time is the OccurrenceTime of its first event, if Timed.
	Time  int64
	Timed bool
}

// Inspect reads a line without passing it on.
func (p *Producer) Inspect(text []byte) (line Line) {
	body, err := source.Decode(p.Input(), text, p.network, source.Options{})
	if err != nil {
		return line
	}
	defer body.Release()
	line.Sound = len(body.Refused) == 0
	line.Whole = line.Sound && p.closes
	if len(body.Events) > 0 {
		line.Time, line.Timed = body.Events[0].Time()
	}
	return line
}
