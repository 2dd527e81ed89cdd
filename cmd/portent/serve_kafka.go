package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/portent-cep/portent/server"
)

// kafkaOptions are the flags that are not fields of a server.KafkaConfig as they stand.
type kafkaOptions struct{ brokers, passwordFile string }

func (o *kafkaOptions) addFlags(flags *pflag.FlagSet, k *server.KafkaConfig) {
	flags.StringVar(&o.brokers, "kafka", "", "use these Kafka `brokers`: HOST:PORT, with commas between several")
	flags.StringArrayVar(&k.In, "kafka-in", nil, "read events from `TOPIC[?OPTIONS]`; can be repeated")
	flags.StringArrayVar(&k.Out, "kafka-out", nil, "write derived events to `TOPIC[?OPTIONS]`; can be repeated")
	flags.StringVar(&k.DeadLetters, "kafka-dead-letters", "", "write the records that are refused to this `topic`")
	flags.StringVar(&k.Group, "kafka-group", "portent", "begin the names of groups and transactional ids with this `name`")
	flags.StringVar(&k.TakeOver, "kafka-take-over", "", "take the topics from the stopped server whose data folder has this `id`")
	flags.BoolVar(&k.TLS, "kafka-tls", false, "speak TLS to the brokers")
	flags.StringVar(&k.TLSCA, "kafka-tls-ca", "", "trust only the authorities in this PEM `file` for the brokers")
	flags.StringVar(&k.TLSCert, "kafka-tls-cert", "", "show the brokers the certificate in this PEM `file`")
	flags.StringVar(&k.TLSKey, "kafka-tls-key", "", "the PEM `file` of that certificate's key")
	flags.StringVar(&k.SASL, "kafka-sasl", "", "log in by this `mechanism`: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	flags.StringVar(&k.User, "kafka-user", "", "log in under this `name`")
	flags.StringVar(&o.passwordFile, "kafka-password-file", "", "the `file` that holds the password; or set PORTENT_KAFKA_PASSWORD")
}

// complete finds the password, which has no flag, lest the list of processes show it.
func (o *kafkaOptions) complete(k *server.KafkaConfig) error {
	k.Brokers = strings.Fields(strings.ReplaceAll(o.brokers, ",", " "))
	if o.passwordFile == "" {
		k.Password = os.Getenv("PORTENT_KAFKA_PASSWORD")
		return nil
	}
	text, err := os.ReadFile(o.passwordFile)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if k.Password = strings.TrimSpace(string(text)); err == nil && (!utf8.Valid(text) || strings.ContainsAny(k.Password, "\r\n\x00")) {
		err = errors.New("it must hold only the password, on one line of UTF-8")
	}
	if err != nil {
		return fmt.Errorf("--kafka-password-file: %w", err)
	}
	return nil
}
