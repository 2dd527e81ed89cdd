package client

import (
	"reflect"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

func TestWrongSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	one := []string{"localhost:9092"}
	for want, settings := range map[string]Settings{
		"HOST:PORT":            {Brokers: []string{"ann:sesame@localhost:9092"}},
		"--kafka takes":        {Brokers: []string{"localhost"}},
		"must be PLAIN":        {one, Security{User: "ann", Password: "sesame"}},
		"needs --kafka-user":   {one, Security{SASL: "plain", Password: "sesame"}},
		"holds no certificate": {one, Security{CA: "client.go"}},
		"a PEM file each":      {one, Security{Cert: "client.go"}},
	} {
		if _, err := NewDialer(settings); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSaramaStillKeepsTheEndOfEmptyBatches(t *testing.T) {
	if field, found := reflect.TypeFor[sarama.FetchResponseBlock]().FieldByName("recordsNextOffset"); !found || field.Type != reflect.TypeFor[*int64]() {
		t.Error("afterEmptyBatches needs another way, or reading would stick in a compacted topic")
	}
}
