package kafka

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

const (
	// fetchBytes is shared among a network's partitions, each of which gets from minShare to maxShare.
	fetchBytes         = 32 << 20
	minShare, maxShare = 64 << 10, 1 << 20
	// A broker that has nothing new answers after longWait. If there are several the wait is short, since it holds up the others' records.
	longWait, shortWait = 100 * time.Millisecond, 10 * time.Millisecond
)

// fetch asks for more of each partition that is running low. All that are empty are asked anew, so none is taken for idle on old news.
func (s *reading) fetch() error {
	share := min(max(fetchBytes/len(s.partitions), minShare), maxShare)
	var low []*partition
	for _, p := range s.partitions {
		if p.drained = false; p.bytes < share/2 {
			low = append(low, p)
		}
	}
	byLeader, err := s.byLeader(low)
	if err != nil {
		return err
	}
	wait := longWait
	if len(byLeader) > 1 {
		wait = shortWait
	}
	// Records in hand wait only for a partition that had none to give last time, such as one with an open transaction.
	if !s.starved && slices.ContainsFunc(s.partitions, func(p *partition) bool { return len(p.records) > 0 || p.next < p.end }) {
		wait = 0
	}
	var fetches errgroup.Group
	responses := make([]*sarama.FetchResponse, len(byLeader))
	var asked [][]*partition
	for leader, partitions := range byLeader {
		request, response := client.NewFetch(wait, fetchBytes), &responses[len(asked)]
		for _, p := range partitions {
			request.AddBlock(s.inputs[p.topic].Name, p.number, p.next, int32(share), -1)
		}
		asked = append(asked, partitions)
		fetches.Go(func() (err error) {
			*response, err = leader.Fetch(request)
			return err
		})
	}
	if err := fetches.Wait(); err != nil {
		return err
	}
	for i, partitions := range asked {
		for _, p := range partitions {
			if err := s.take(p, responses[i].GetBlock(s.inputs[p.topic].Name, p.number)); err != nil {
				return s.blame(p, err)
			}
		}
	}
	s.starved = slices.ContainsFunc(s.partitions, (*partition).mayHide)
	return nil
}

func (s *reading) take(p *partition, block *sarama.FetchResponseBlock) (err error) {
	switch {
	case block == nil:
		return sarama.ErrIncompleteResponse
	case errors.Is(block.Err, sarama.ErrOffsetOutOfRange):
		return s.relocate(p)
	case block.Err != sarama.ErrNoError:
		return block.Err
	}
	had := len(p.records)
	p.records, p.next, err = client.Committed(p.records, block, p.next)
	for _, r := range p.records[had:] {
		p.bytes += sizeOf(r)
	}
	p.end, p.drained = block.HighWaterMarkOffset, p.next >= block.HighWaterMarkOffset
	return err
}

func (s *reading) byLeader(partitions []*partition) (map[*sarama.Broker][]*partition, error) {
	groups := map[*sarama.Broker][]*partition{}
	for _, p := range partitions {
		leader, err := s.kafka.Leader(s.inputs[p.topic].Name, p.number)
		if err != nil {
			return nil, s.blame(p, err)
		}
		groups[leader] = append(groups[leader], p)
	}
	return groups, nil
}

func (s *reading) blame(p *partition, err error) error {
	return fmt.Errorf("topic %s, partition %d: %w", s.inputs[p.topic].Name, p.number, err)
}
