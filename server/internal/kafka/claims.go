package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// ErrTaken means that another server uses one of the topics.
var ErrTaken = errors.New("another server")

// claim is the note, in JSON, by which a server holds a topic. It outlasts the server,
// since another data folder would derive and write everything again.
type claim struct {
	Folder string `json:"folder"`
	// Place is the host and the folder's path. The folder's lock allows one server in a place.
	Place string `json:"place"`
	// Run is random for each start; in a cluster both it and Folder are the cluster's id. Beat rises while the server runs, and is 0 after a clean stop.
	Run  string `json:"run"`
	Beat int64  `json:"beat"`
}

const (
	beatEvery = time.Second
	// silence is how long a server in another place, with a copy of the folder, must not beat to count as dead.
	silence = 6 * time.Second
)

// claims holds a server's topics. One that finds a topic taken gives up for good, so two never fight.
type claims struct {
	*Connector
	own    claim
	health health
	// topics has those of each group.
	topics map[string][]string
	// held is closed once they have been taken.
	held chan struct{}
}

func newClaims(c *Connector, own claim) *claims {
	in, out := c.mapping.Topics()
	return &claims{
		Connector: c, own: own, held: make(chan struct{}),
		health: health{log: c.config.Log, task: "claim the topics in Kafka"},
		topics: map[string][]string{c.config.Group + ".claims.in": in, c.config.Group + ".claims.out": out},
	}
}

// others returns, by topic, the claims that are not this run's.
func (c *claims) others(kafka *client.Client) (map[string]claim, error) {
	found := map[string]claim{}
	for group, topics := range c.topics {
		notes, err := kafka.Notes(group)
		if err != nil {
			return nil, err
		}
		for _, topic := range topics {
			var other claim
			if json.Unmarshal([]byte(notes[topic]), &other) == nil && other.Run != c.own.Run {
				found[topic] = other
			}
		}
	}
	return found, nil
}

func (c *claims) notes(topics []string, beat int64) client.Offsets {
	own, offsets := c.own, client.Offsets{}
	own.Beat = beat
	text, _ := json.Marshal(own) // It is only text and a number.
	for _, topic := range topics {
		offsets[topic] = client.Note(string(text))
	}
	return offsets
}

// verify fails if another server has taken a topic since this one did.
func (c *claims) verify(kafka *client.Client) error {
	others, err := c.others(kafka)
	for topic, other := range others {
		return fmt.Errorf("%w has taken the topic %s over, with its data in %s", ErrTaken, topic, other.Place)
	}
	return err
}

// dial waits until the topics are held, and returns a client if they still are.
func (c *claims) dial(ctx context.Context) (*client.Client, error) {
	select {
	case <-c.held:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	kafka, err := c.dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.verify(kafka); err != nil {
		kafka.Close()
		return nil, err
	}
	return kafka, nil
}

func (c *claims) isHeld() bool {
	select {
	case <-c.held:
		return true
	default:
		return false
	}
}

// keep takes the topics if need be, and beats until ctx ends or they are taken.
func (c *claims) keep(ctx context.Context) (taken error) {
	c.health.persist(ctx, func(ctx context.Context) (err error) {
		if !c.isHeld() {
			err = c.take(ctx)
		}
		if err == nil {
			err = c.keepBeating(ctx)
		}
		if errors.Is(err, ErrTaken) {
			taken, err = err, nil
		}
		return err
	})
	return taken
}

func (c *claims) keepBeating(ctx context.Context) error {
	kafka, err := c.dialer.Dial(ctx)
	if err != nil {
		return err
	}
	defer kafka.Close()
	for ; ctx.Err() == nil; sleep(ctx, beatEvery) {
		if err := c.beat(kafka, time.Now().UnixMilli()); err != nil {
			return err
		}
		c.health.note(ctx, nil)
	}
	return nil
}

func (c *claims) beat(kafka *client.Client, beat int64) error {
	err := c.verify(kafka)
	for group, topics := range c.topics {
		if err == nil && len(topics) > 0 {
			err = kafka.CommitOffsets(group, c.notes(topics, beat))
		}
	}
	return err
}

// release spares the next server in another place its wait.
func (c *claims) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// A cluster's other servers may still run.
	if !c.isHeld() || c.own.Run == c.own.Folder {
		return
	}
	if kafka, err := c.dialer.Dial(ctx); err == nil {
		defer kafka.Close()
		_ = c.beat(kafka, 0)
	}
}
