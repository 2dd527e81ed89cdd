// Package partition keeps a network's windows on the servers of a cluster, by way of two topics.
//
// The network's home writes each partition's requests to that partition of the topic PREFIX.work,
// and reads the answers from PREFIX.results. The consumer group PREFIX.work shares the partitions out.
//
// A partition's state is a function of its requests. They begin with a base: a home's first request, or
// one to save or to load the partition's part of a snapshot. The home deletes what lies before the last
// base, so a new owner just reads its partition from the start, and answers the last request. An owner that
// has been deposed and does not know it can only give the answer that its successor gives, and the home
// takes one of the two. So nothing is committed, and no transaction is needed.
//
// Each Link is a term. A partition serves the term that last sent it a base, and tells any other that it is lost.
package partition

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/IBM/sarama"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// Config is the same on every server, but for Member.
type Config struct {
	Dialer *client.Dialer
	// Prefix begins the names of the network's topics and group.
	Prefix string
	Count  int
	Parts  Parts
	Kinds  []epn.Kinds
	// Options are those of each partition's engine.
	Options engine.Options
	// Member is this server's name.
	Member         string
	SessionTimeout time.Duration
	Log            *slog.Logger
}

// Parts keeps the partitions' parts of snapshots, by the position in the journal.
type Parts interface {
	// Put may be repeated.
	Put(ctx context.Context, position uint64, partition int, part []byte) error
	// Get fails with fs.ErrNotExist if there is no such part.
	Get(ctx context.Context, position uint64, partition int) ([]byte, error)
}

func (c Config) work() string    { return c.Prefix + ".work" }
func (c Config) results() string { return c.Prefix + ".results" }

func (c Config) withClient(ctx context.Context, use func(*client.Client) error) error {
	kafka, err := c.Dialer.Dial(ctx)
	if err != nil {
		return err
	}
	defer kafka.Close()
	return use(kafka)
}

// Create makes the topics, unless they exist.
func Create(ctx context.Context, c Config) error {
	return c.withClient(ctx, func(kafka *client.Client) error {
		return errors.Join(kafka.CreateTopic(c.work(), c.Count), kafka.CreateTopic(c.results(), 1))
	})
}

// Delete removes the topics.
func Delete(ctx context.Context, c Config) error {
	return c.withClient(ctx, func(kafka *client.Client) error {
		return errors.Join(kafka.DeleteTopic(c.work()), kafka.DeleteTopic(c.results()))
	})
}

// Owners returns the Member that has each partition, or "" while it moves.
func Owners(ctx context.Context, c Config) ([]string, error) {
	owners := make([]string, c.Count)
	return owners, c.withClient(ctx, func(kafka *client.Client) error {
		admin, err := sarama.NewClusterAdminFromClient(kafka.Client)
		if err != nil {
			return err
		}
		groups, err := admin.DescribeConsumerGroups([]string{c.work()})
		for _, group := range groups {
			for _, member := range group.Members {
				if assigned, _ := member.GetMemberAssignment(); assigned != nil {
					for _, partition := range assigned.Topics[c.work()] {
						owners[int(partition)%c.Count] = member.ClientId
					}
				}
			}
		}
		return err
	})
}

// Join makes an ordinary snapshot of the home's and its partitions' parts.
func Join(network *epn.Network, home []byte, parts [][]byte) ([]byte, error) {
	return backstage.Of(engine.New(network, engine.Options{Shards: 1})).Join(home, parts)
}

// persist tries until it succeeds, or ctx ends. It logs the first failure.
func (c Config) persist(ctx context.Context, what string, try func() error) error {
	const firstPause, longestPause = 20 * time.Millisecond, time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil && pause == 4*firstPause {
			c.Log.Warn("cannot "+what+"; trying again", "error", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
