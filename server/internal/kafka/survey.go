package kafka

import (
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

func (s *reading) describeTopics() ([]client.Topic, error) {
	names := make([]string, len(s.inputs))
	for i, in := range s.inputs {
		names[i] = in.Name
	}
	topics, err := s.kafka.Topics(names, false)
	for i := 0; err == nil && i < len(topics); i++ {
		err = topics[i].Err
	}
	return topics, err
}

// open sets each partition to the journal's offset, if the log still has that.
func (s *reading) open() error {
	topics, err := s.describeTopics()
	if err != nil {
		return err
	}
	for i, topic := range topics {
		s.ids = append(s.ids, topic.ID)
		for number := range int32(topic.Partitions) {
			s.partitions = append(s.partitions, &partition{topic: i, number: number})
		}
	}
	starts, err := s.listOffsets(sarama.OffsetOldest)
	if err != nil {
		return err
	}
	if err := s.findEnds(); err != nil {
		return err
	}
	for i, p := range s.partitions {
		s.resume(p, starts[i])
	}
	s.surveyed = time.Now()
	return nil
}

func (s *reading) resume(p *partition, start int64) {
	in := s.inputs[p.topic]
	before, known := s.offsets.Topics[in.Name]
	log, id := s.log.With("topic", in.Name), s.ids[p.topic]
	switch p.next = start; {
	case !known && in.Latest:
		p.next = p.end
	case !known:
	case before.ID != id && before.ID != "" && id != "":
		if p.number == 0 {
			log.Warn("the topic was deleted and made again, and is read from its start")
		}
	case int(p.number) >= len(before.Next):
		log.Info("the topic has a new partition, which is read from its start", "partition", p.number)
	case before.Next[p.number] < start:
		s.noteLoss(p, before.Next[p.number], start)
	default:
		// An offset past the end is left to the fetch, since a leader that has just started may give too low an end.
		p.next = before.Next[p.number]
	}
}

// noteLoss counts each offset once, however many sessions find it gone.
func (s *reading) noteLoss(p *partition, from, to int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := fmt.Sprint(s.ids[p.topic], p.topic, "/", p.number)
	if from = max(from, s.lostTo[name]); from < to {
		s.lostTo[name] = to
		s.shown[p.topic].Lost += to - from
		s.log.Error("Kafka has deleted records before they were read; going on with the first that is left",
			"topic", s.inputs[p.topic].Name, "partition", p.number, "from", from, "to", to)
	}
}

// relocate moves a partition whose offset the log does not have.
func (s *reading) relocate(p *partition) error {
	if err := s.survey(true); err != nil {
		return err
	}
	name := s.inputs[p.topic].Name
	start, err := s.kafka.GetOffset(name, p.number, sarama.OffsetOldest)
	switch {
	case err != nil:
		return err
	case p.next < start:
		s.noteLoss(p, p.next, start)
		p.next = start
	case p.next > p.end:
		s.log.Error("Kafka has lost records that were read; going on from the partition's end",
			"topic", name, "partition", p.number, "offset", p.next, "end", p.end)
		p.records, p.bytes, p.next = nil, 0, p.end
	}
	return nil
}

// survey ends the session if a topic is another or has grown. Where no fetch tells the partitions' ends, it asks for them.
func (s *reading) survey(ends bool) error {
	s.surveyed = time.Now()
	topics, err := s.describeTopics()
	if err != nil {
		return err
	}
	count := 0
	for i, topic := range topics {
		if count += topic.Partitions; topic.ID != s.ids[i] {
			return errAgain
		}
	}
	if count != len(s.partitions) {
		return errAgain
	}
	if s.share(); ends {
		return s.findEnds()
	}
	return nil
}

// share copies the journal's offsets to a group, for the tools that watch lag. Nothing depends on it.
func (s *reading) share() {
	if s.shared == s.offsets.Serial {
		return
	}
	offsets := client.Offsets{}
	for _, in := range s.inputs {
		for number, next := range s.offsets.Topics[in.Name].Next {
			offsets[in.Name] = append(offsets[in.Name], &sarama.PartitionOffsetMetadata{Partition: int32(number), Offset: next})
		}
	}
	if s.kafka.CommitOffsets(s.config.Group+"."+s.network.Name(), offsets) == nil {
		s.shared = s.offsets.Serial
	}
}

func (s *reading) findEnds() error {
	ends, err := s.listOffsets(sarama.OffsetNewest)
	for i, end := range ends {
		s.partitions[i].end = end
	}
	return err
}

// listOffsets returns the start or the end of each partition.
func (s *reading) listOffsets(which int64) ([]int64, error) {
	byLeader, err := s.byLeader(s.partitions)
	if err != nil {
		return nil, err
	}
	found := map[*partition]int64{}
	for leader, partitions := range byLeader {
		request := sarama.NewOffsetRequest(client.Version)
		for _, p := range partitions {
			request.AddBlock(s.inputs[p.topic].Name, p.number, which, 1)
		}
		response, err := leader.GetAvailableOffsets(request)
		if err != nil {
			return nil, err
		}
		for _, p := range partitions {
			block := response.GetBlock(s.inputs[p.topic].Name, p.number)
			if block == nil {
				return nil, s.blame(p, sarama.ErrIncompleteResponse)
			} else if block.Err != sarama.ErrNoError {
				return nil, s.blame(p, block.Err)
			}
			found[p] = block.Offset
		}
	}
	offsets := make([]int64, len(s.partitions))
	for i, p := range s.partitions {
		offsets[i] = found[p]
	}
	return offsets, nil
}
