package server

import (
	"context"
	"errors"
	"reflect"

	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// KafkaConfig connects the networks to topics. docs/kafka.md describes each field under the name of its flag.
type KafkaConfig struct {
	// Brokers has some as HOST:PORT. With none, Kafka is not used.
	Brokers []string
	// In and Out have topics, each with its options: "alerts?key=card".
	In, Out     []string
	DeadLetters string
	// Group is "portent" if empty. Servers with different groups may share topics.
	Group string
	// TakeOver is the id of another data folder, whose server this one replaces.
	TakeOver string

	// TLS is implied by any of the PEM files.
	TLS                    bool
	TLSCA, TLSCert, TLSKey string
	// SASL is empty, PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	SASL, User, Password string
}

// newKafka returns nil if Kafka is not used.
func (s *service) newKafka() (*kafka.Connector, error) {
	k := s.Kafka
	if len(k.Brokers) == 0 {
		if k.Brokers, k.Group = nil, ""; !reflect.ValueOf(k).IsZero() {
			return nil, errors.New("the settings for Kafka need its brokers, in --kafka")
		}
		return nil, nil
	}
	if len(k.In)+len(k.Out) == 0 && s.Cluster.Name == "" {
		return nil, errors.New("--kafka needs a topic in --kafka-in or --kafka-out, or --cluster")
	}
	security := client.Security{TLS: k.TLS, CA: k.TLSCA, Cert: k.TLSCert, Key: k.TLSKey, SASL: k.SASL, User: k.User, Password: k.Password}
	return kafka.New(kafka.Config{
		Settings: client.Settings{Brokers: k.Brokers, Security: security},
		In:       k.In, Out: k.Out, DeadLetters: k.DeadLetters, Group: k.Group, TakeOver: k.TakeOver, Log: s.Log,
	})
}

// runKafka returns a channel that gets the error for which the server must stop.
func (s *service) runKafka() (failed <-chan error, stop func()) {
	ended := make(chan error, 1)
	return ended, background(func(ctx context.Context) {
		if s.topics != nil {
			ended <- s.topics.Run(ctx, s.networks)
		}
	})
}
