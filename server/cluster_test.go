package server

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestTheSettingsOfAClusterAreCheckedBeforeAnythingIsReached(t *testing.T) {
	for _, c := range []struct {
		cluster ClusterConfig
		want    string
	}{
		{ClusterConfig{}, "--kafka needs a topic"},
		{ClusterConfig{Name: "a.b"}, "letters, digits"},
		{ClusterConfig{Name: "a", Partitions: 257}, "from 1 to 256"},
		{ClusterConfig{Name: "a", Timeout: time.Millisecond}, "from 1s to 5m"},
		{ClusterConfig{Name: "a", Advertise: "http://one:8080/portent"}, "--advertise takes"},
		{ClusterConfig{Name: "a", Advertise: "ann:secret@one:8080"}, "--advertise takes"},
		{ClusterConfig{Name: "a", Advertise: ":8080"}, "--advertise takes"},
		{ClusterConfig{Name: "a", Advertise: "one:8080"}, "the PostgreSQL URL is not valid"},
	} {
		config := ordersConfig(t)
		config.Cluster, config.Postgres, config.Kafka.Brokers = c.cluster, "no URL", []string{"127.0.0.1:0"}
		if err := Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v, want %s", c.cluster, err, c.want)
		}
	}
	config := ordersConfig(t)
	for want, cluster := range map[string]ClusterConfig{"needs --kafka and --postgres": {Name: "a"}, "need its name": {Advertise: "one:8080"}} {
		config.Cluster = cluster
		if err := Run(t.Context(), config); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
