package server

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	at "github.com/portent-cep/portent/internal/adapter/adaptertest"
	"github.com/portent-cep/portent/internal/testservice"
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

func TestAClusterSpeaksTLSAndItsAdaptersMoveWithTheHome(t *testing.T) {
	config, receiver, in := ordersConfig(t), at.NewReceiver(t), filepath.Join(t.TempDir(), "in")
	config.Cluster, config.Postgres, config.Kafka.Brokers = ClusterConfig{Name: "trial", Partitions: 2}, testservice.Postgres(t), []string{testservice.Kafka(t)}
	producer := at.Adapter("p", "File", "filename="+in, "formatter=json", "pollingInterval=10")
	consumer := at.Adapter("c", "Rest", "URL="+receiver.URL, "contentType=application/json", "formatter=json", "+Large")
	config.Adapters, config.Rules["orders"] = true, at.Orders(producer, consumer)
	lender := useTLS(t, &config)
	file, err := os.Create(in)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	deliver := func(id string) {
		t.Helper()
		if _, err := file.WriteString(strings.Replace(largeOrder, `"a"`, `"`+id+`"`, 1) + "\n"); err != nil {
			t.Fatal(err)
		}
		poll, giveUp := time.NewTicker(10*time.Millisecond), time.Now().Add(time.Minute)
		defer poll.Stop()
		for !strings.Contains(receiver.Taken(), id) {
			if (<-poll.C).After(giveUp) {
				t.Fatalf("the consumer has sent only %s", receiver.Taken())
			}
		}
	}
	home, other := runServer(t, config), runServer(t, config)
	other.client, other.scheme = lender.Client(), "https"
	defer other.client.CloseIdleConnections()
	deliver("first")
	other.call("GET "+ordersPath+"/derived?type=Large", "", `"id":"first"`)
	home.stop()
	deliver("second")
	other.call("GET "+ordersPath+"/status", "", `"accepted":1,`)
	other.call("DELETE "+ordersPath, "", "204")
}
