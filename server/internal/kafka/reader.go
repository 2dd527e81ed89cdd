package kafka

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/kafka/mapping"
	"github.com/portent-cep/portent/server/internal/live"
)

// reader moves records from a network's topics to its journal.
type reader struct {
	*link
	health health
	inputs []mapping.In

	mu sync.Mutex
	// shown has the status of each input, and paused why none is being read, if that is no failure.
	shown  []Input
	paused string
	// skipped counts the events that were other networks'.
	skipped int64
	// lostTo has the offset up to which each partition's loss has been counted.
	lostTo map[string]int64
}

func newReader(l *link, inputs []mapping.In) *reader {
	r := &reader{link: l, health: health{log: l.log, task: "read from Kafka"}, inputs: inputs, lostTo: map[string]int64{}}
	for _, in := range inputs {
		r.shown = append(r.shown, Input{Topic: in.Name, Partitions: []Partition{}})
	}
	return r
}

// reading is one session of a reader.
type reading struct {
	*reader
	kafka *client.Client
	// offsets are the journal's, and shared is the Serial of those that the group has.
	offsets live.Offsets
	shared  uint64
	flights []flight
	// ids has that of each topic, and partitions is in order of topic and number.
	ids        []string
	partitions []*partition
	surveyed   time.Time
	// starved is set if the last fetch left a partition's next record unknown.
	starved bool

	// For the current rules.
	rules  *live.Rules
	topics []source.Topic
	merger merger
}

const (
	surveyEvery = time.Second
	pausePoll   = 50 * time.Millisecond
)

func (r *reader) session(ctx context.Context) error {
	kafka, err := r.claims.dial(ctx)
	if err != nil {
		return err
	}
	defer kafka.Close()
	s := &reading{reader: r, kafka: kafka, offsets: r.network.Offsets()}
	if err := s.open(); err != nil {
		return err
	}
	// The next session goes on from the journal's offsets, which must stand still by then.
	defer func() { _ = s.land(ctx, 0) }()
	// The idle time begins only once the brokers answer, and again after each pause.
	for interrupted := true; ctx.Err() == nil; {
		paused, err := s.whyPaused(ctx)
		if err == nil && paused != "" {
			err = s.land(ctx, 0)
		}
		if err == nil && time.Since(s.surveyed) > surveyEvery {
			err = s.survey(paused != "")
		}
		var caughtUp time.Time
		if err == nil && paused == "" {
			caughtUp, err = s.round(ctx)
		}
		if err != nil {
			return err
		}
		s.health.note(ctx, nil)
		switch s.show(paused); {
		case paused != "":
			interrupted = true
			sleep(ctx, pausePoll)
		case interrupted:
			interrupted = false
			s.network.Interrupted()
		case !caughtUp.IsZero():
			s.network.CaughtUp(caughtUp)
		}
	}
	return nil
}

func (s *reading) whyPaused(ctx context.Context) (string, error) {
	if why := s.network.Unavailable(); why != nil {
		return "the network is not running", nil //nolint:nilerr // Its records wait in Kafka.
	}
	if why := s.suit(); why != "" {
		return why, nil
	}
	stalled, err := s.sender.isStalled(ctx)
	if stalled {
		return outputBehind, err
	}
	return "", err
}

// suit prepares for the current rules. It says why they cannot read a topic at all, which is better waited out than refused record by record.
func (s *reading) suit() string {
	var networks []string
	for _, n := range s.registry.Listed() {
		networks = append(networks, n.Name)
	}
	rules, topics := s.network.Rules(), make([]source.Topic, len(s.inputs))
	for i, in := range s.inputs {
		topics[i] = in.Topic
		topics[i].Shared = in.Shared || s.mapping.Readers(in.Name, networks) > 1
	}
	if rules == s.rules && reflect.DeepEqual(topics, s.topics) {
		return ""
	}
	s.rules, s.merger.readers = nil, nil
	for _, topic := range topics {
		reader := source.NewTopicReader(topic, rules.Model())
		if err := reader.Check(); err != nil {
			return fmt.Sprintf("the rules cannot read the topic %s: %v", topic.Name, err)
		}
		if rules.OnEventClock() {
			s.merger.readers = append(s.merger.readers, reader)
		}
	}
	s.rules, s.topics = rules, topics
	return ""
}

func (s *reading) show(paused string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if paused != s.paused && paused != "" && paused != outputBehind {
		s.log.Warn("reading from Kafka is paused", "reason", paused)
	}
	s.paused = paused
	for i := range s.shown {
		s.shown[i].Lag, s.shown[i].Partitions = 0, []Partition{}
	}
	for _, p := range s.partitions {
		shown, lag := &s.shown[p.topic], max(0, p.end-s.journalled(p))
		shown.Lag, shown.Partitions = shown.Lag+lag, append(shown.Partitions, Partition{p.number, s.journalled(p), lag})
	}
}

const outputBehind = "the output is behind"
