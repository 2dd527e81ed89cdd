package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

// Security is the part of the Settings that says who talks to whom.
type Security struct {
	// TLS is implied by any of the PEM files. Without CA the system's authorities are trusted.
	TLS           bool
	CA, Cert, Key string
	// SASL is empty, PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, in any case.
	SASL, User, Password string
}

func isHost(text string) bool { return text != "" && !strings.ContainsAny(text, "@/ ") }

func (s Security) tlsConfig() (*tls.Config, error) {
	if !s.TLS && s.CA+s.Cert+s.Key == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		text, err := os.ReadFile(s.CA)
		if err != nil {
			return nil, fmt.Errorf("--kafka-tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(text), "\uFEFF"))) {
			return nil, fmt.Errorf("--kafka-tls-ca: %s holds no certificate in PEM", s.CA)
		}
	}
	if s.Cert+s.Key != "" {
		pair, err := tls.LoadX509KeyPair(s.Cert, s.Key)
		if err != nil {
			return nil, fmt.Errorf("--kafka-tls-cert and --kafka-tls-key need a PEM file each: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

var scramHashes = map[string]scram.HashGeneratorFcn{
	sarama.SASLTypeSCRAMSHA256: scram.SHA256, sarama.SASLTypeSCRAMSHA512: scram.SHA512,
}

func (s Security) checkSASL() error {
	switch mechanism := strings.ToUpper(s.SASL); {
	case mechanism == "" && s.User+s.Password == "":
		return nil
	case mechanism != sarama.SASLTypePlaintext && scramHashes[mechanism] == nil:
		return errors.New("--kafka-sasl must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	case s.User == "" || s.Password == "":
		return errors.New("--kafka-sasl needs --kafka-user, and a password in --kafka-password-file or PORTENT_KAFKA_PASSWORD")
	}
	return nil
}

func (s Security) useSASL(c *sarama.Config) {
	sasl, mechanism := &c.Net.SASL, strings.ToUpper(s.SASL)
	sasl.Enable, sasl.Mechanism, sasl.User, sasl.Password = mechanism != "", sarama.SASLMechanism(mechanism), s.User, s.Password
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scramHashes[mechanism]} }
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin does not normalise the password, as Kafka does not. The library's error for one that it cannot would quote it.
func (c *scramClient) Begin(user, password, actAs string) error {
	client, err := c.hash.NewClientUnprepped(user, password, actAs)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

// IsDenied reports whether an error lies in the Security or the user's rights, so that waiting will not mend it.
func IsDenied(err error) bool {
	for _, denial := range []error{
		sarama.ErrSASLAuthenticationFailed, sarama.ErrUnsupportedSASLMechanism, sarama.ErrIllegalSASLState,
		sarama.ErrTopicAuthorizationFailed, sarama.ErrGroupAuthorizationFailed, sarama.ErrTransactionalIDAuthorizationFailed,
	} {
		if errors.Is(err, denial) {
			return true
		}
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}
