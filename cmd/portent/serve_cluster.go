package main

import (
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/portent-cep/portent/server"
)

func addClusterFlags(flags *pflag.FlagSet, c *server.ClusterConfig) {
	flags.StringVar(&c.Name, "cluster", "", "share the networks with the other servers of this `name`; needs --kafka and --postgres")
	flags.StringVar(&c.Advertise, "advertise", "", "the `address` by which the cluster's other servers reach this one (default from --listen)")
	flags.IntVar(&c.Partitions, "cluster-partitions", 0, "split each new network's keys `N` ways over the servers (default 8)")
	flags.Var(newAgeFlag(&c.Timeout, 0), "cluster-timeout", "move a server's work when it has been silent for this long (default 10s)")
	flags.Lookup("cluster-timeout").DefValue = ""
	flags.StringVar(&c.From, "cluster-from", "", "begin the cluster with the networks of the stopped server that has this data `folder`")
}

// completeCluster refuses the values that a server.Config would take for its defaults.
func completeCluster(flags *pflag.FlagSet, c *server.Config) error {
	switch {
	case c.Cluster.Name == "" && flags.Changed("cluster"):
		return errors.New("--cluster is empty")
	case c.Cluster.Partitions == 0 && flags.Changed("cluster-partitions"), c.Cluster.Timeout == 0 && flags.Changed("cluster-timeout"):
		return errors.New("--cluster-partitions and --cluster-timeout must be more than 0")
	case c.Cluster.Name != "" && !flags.Changed("snapshot-every") && os.Getenv("PORTENT_SNAPSHOT_EVERY") == "":
		// Every move replays what has come since the last snapshot.
		c.SnapshotEvery = 64 << 20
	}
	return nil
}
