// Package client makes sarama's clients, with the settings that all of Portent's use of Kafka shares.
package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

// Version is the oldest that has ids for topics. Later brokers speak it too.
var Version = sarama.V2_8_0_0

// Settings say how to reach the brokers.
type Settings struct {
	Brokers []string
	Security
}

// Dialer makes clients. It is safe for concurrent use.
type Dialer struct {
	settings Settings
	tls      *tls.Config
	name     string
}

// NewDialer checks the settings and reads their files, but does not connect.
func NewDialer(settings Settings) (*Dialer, error) {
	for _, broker := range settings.Brokers {
		// The text is not repeated, since it may be a URL with a password.
		host, port, err := net.SplitHostPort(broker)
		if _, portErr := net.LookupPort("tcp", port); err != nil || portErr != nil || port == "" || !isHost(host) {
			return nil, errors.New("--kafka takes HOST:PORT, or several with commas between them")
		}
	}
	secure, err := settings.tlsConfig()
	return &Dialer{settings: settings, tls: secure, name: "portent"}, errors.Join(err, settings.checkSASL())
}

// MaxRecord is the most that a producer sends in one record's key, value and headers. Brokers take 1 MiB by default.
const MaxRecord = 1_000_000

func (d *Dialer) config(ctx context.Context) *sarama.Config {
	c := sarama.NewConfig()
	c.ClientID, c.Version = d.name, Version
	c.Net.ReadTimeout, c.Net.WriteTimeout = 15*time.Second, 15*time.Second
	c.Net.Proxy.Enable, c.Net.Proxy.Dialer = true, contextDialer{ctx}
	c.Net.TLS.Enable, c.Net.TLS.Config = d.tls != nil, d.tls
	d.settings.useSASL(c)
	c.Metadata.Full, c.Metadata.AllowAutoTopicCreation = false, false
	c.Metadata.Retry.Max, c.Metadata.Retry.Backoff = 2, 100*time.Millisecond
	c.Consumer.IsolationLevel, c.Consumer.Offsets.AutoCommit.Enable = sarama.ReadCommitted, false
	c.Producer.Partitioner, c.Producer.Compression = sarama.NewMurmur2Partitioner, sarama.CompressionNone
	c.Producer.RequiredAcks, c.Producer.Return.Successes = sarama.WaitForAll, true
	return c
}

// Client is one of sarama's, whose calls fail at once when its context ends.
type Client struct {
	sarama.Client
	hangUp context.CancelFunc
}

// Dial returns a client that has not yet asked a broker anything.
func (d *Dialer) Dial(ctx context.Context) (*Client, error) {
	return d.dial(ctx, func(*sarama.Config) {})
}

func (d *Dialer) dial(ctx context.Context, adjust func(*sarama.Config)) (*Client, error) {
	ctx, hangUp := context.WithCancel(ctx)
	config := d.config(ctx)
	adjust(config)
	inner, err := sarama.NewClient(d.settings.Brokers, config)
	if err != nil {
		hangUp()
		return nil, err
	}
	return &Client{inner, hangUp}, nil
}

// Close does not wait for calls that are under way.
func (c *Client) Close() error {
	c.hangUp()
	return c.Client.Close()
}

// contextDialer makes connections that are closed when its context ends, since sarama's calls take none.
type contextDialer struct {
	ctx context.Context //nolint:containedctx // It is the life of the connections.
}

func (d contextDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &boundConn{conn, context.AfterFunc(d.ctx, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c *boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}

// Producer writes in transactions. After any error it is to be closed: the next of its id settles what it left.
type Producer struct {
	*Client
	producer sarama.SyncProducer
}

// DialProducer ends the open transaction of any earlier producer of that id, and fences it.
func (d *Dialer) DialProducer(ctx context.Context, id string) (*Producer, error) {
	c, err := d.dial(ctx, func(c *sarama.Config) {
		c.Net.MaxOpenRequests, c.Producer.Idempotent, c.Producer.Retry.Max = 1, true, 1
		t := &c.Producer.Transaction
		t.ID, t.Timeout, t.Retry.Max = id, 30*time.Second, 16
		// A transaction often begins while the broker still finishes the last, which takes a few milliseconds.
		t.Retry.BackoffFunc = func(retries, _ int) time.Duration {
			if ctx.Err() != nil {
				return 0
			}
			return min(time.Millisecond<<retries, 250*time.Millisecond)
		}
	})
	if err != nil {
		return nil, err
	}
	producer, err := sarama.NewSyncProducerFromClient(c.Client)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &Producer{c, producer}, nil
}

// Commit writes records and a group's offsets, if it has any, in one transaction. After an error it may or may not have taken effect.
func (p *Producer) Commit(records []*sarama.ProducerMessage, group string, offsets Offsets) error {
	if err := p.producer.BeginTxn(); err != nil {
		return err
	}
	if err := p.producer.SendMessages(records); err != nil {
		return firstCause(err)
	}
	if len(offsets) > 0 {
		if err := p.producer.AddOffsetsToTxn(offsets, group); err != nil {
			return err
		}
	}
	return p.producer.CommitTxn()
}

// firstCause prefers a record that was too large, since the others may have failed only for following it.
func firstCause(err error) error {
	all, _ := errors.AsType[sarama.ProducerErrors](err)
	if len(all) == 0 {
		return err
	}
	first := all[0]
	for _, one := range all {
		if IsTooLarge(one.Err) {
			first = one
		}
	}
	return fmt.Errorf("topic %s: %w", first.Msg.Topic, first.Err)
}

// Describe puts an error on one line, and in plainer words than sarama's for the commonest.
func Describe(err error) string {
	text := strings.Join(strings.Fields(fmt.Sprint(err)), " ")
	return strings.Replace(text, sarama.ErrOutOfBrokers.Error(), "no broker could be used", 1)
}

// IsTooLarge reports whether a broker refused a batch of records for its size.
func IsTooLarge(err error) bool {
	return errors.Is(err, sarama.ErrMessageSizeTooLarge) || errors.Is(err, sarama.ErrMessageSetSizeTooLarge)
}

// Close leaves an open transaction to the next producer, or to its time limit.
func (p *Producer) Close() error {
	p.hangUp()
	return errors.Join(p.producer.Close(), p.Client.Close())
}
