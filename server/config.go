// Package server runs networks as a service: it takes events over HTTP, keeps them in a
// journal, and serves what the rules derive. docs/server.md describes its behaviour.
package server

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/portent-cep/portent/epn"
)

// Config is for Run. Listen and Kinds are required, and Data outside a cluster.
type Config struct {
	// Listen is a host and a port. Port 0 picks a free one.
	Listen string
	// TLSCert and TLSKey name PEM files. With them the server speaks only HTTPS.
	TLSCert, TLSKey string
	// Token, if set, is an admin's token beside those in the store.
	Token string

	// Data is the folder of the journals and snapshots, and of the store unless Postgres has a URL.
	Data, Postgres string
	// RebuildStore lets a folder that has had another store fill this one from its journals. No tokens come with that.
	RebuildStore bool
	// JournalRetention and JournalSize bound each network's journal, and StoreRetention its stored events. Zero is no bound.
	JournalRetention, StoreRetention time.Duration
	JournalSize                      int64
	// SnapshotEvery is how much a journal grows between snapshots, at least. Zero is 256 MiB.
	SnapshotEvery int64

	// Kinds are the kinds of agent that networks may use.
	Kinds []epn.Kinds
	// Rules has the source of networks by name. One is saved at the start unless it is what was last given here.
	Rules map[string][]byte
	// Tables has the paths of CSV or JSON files by a table's name, or by NETWORK/TABLE. A file
	// replaces its table's rows at the start, unless it has the rows that were last given here.
	Tables map[string]string
	// Shards is how many ways each network's keys are split. Zero is one for each core.
	Shards int

	// Adapters turns on the networks' own producers and consumers. Those of rules
	// that were saved through the API reach only AllowFolders and AllowHosts.
	Adapters                 bool
	AllowFolders, AllowHosts []string

	Kafka   KafkaConfig
	Cluster ClusterConfig

	// Simulation, if the events are simulated, is a sentence that says so. The dashboard shows it.
	Simulation string

	// StopTimeout bounds a clean stop. Zero is 25 seconds.
	StopTimeout time.Duration
	// Log is slog's default if nil.
	Log *slog.Logger
	// Collectors are served at /metrics beside the server's own.
	Collectors []prometheus.Collector
	// OnReady, if set, is called with the real address once every network is running.
	OnReady func(net.Addr)
}

func (c Config) orDefaults() Config {
	c.StopTimeout, c.Log = cmp.Or(c.StopTimeout, 25*time.Second), cmp.Or(c.Log, slog.Default())
	return c
}

// ErrConfig matches an error that lies in what the caller asked for, and not in the machine or the data.
var ErrConfig = errors.New("the configuration is wrong")

type configError struct{ error }

func (e configError) Is(target error) bool { return target == ErrConfig }
func (e configError) Unwrap() error        { return e.error }
