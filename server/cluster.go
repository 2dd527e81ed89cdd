package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// ClusterConfig makes a server one of several, which need Kafka and PostgreSQL and no data folder. See docs/cluster.md.
type ClusterConfig struct {
	// Name is empty for a server that is in no cluster.
	Name string
	// Advertise is the URL by which the other servers reach this one. If empty, it is made from the address that it listens on.
	Advertise string
	// Partitions is how many ways a new network's keys are split over the servers. Zero is 8.
	Partitions int
	// Timeout is how long a server may be silent before its work moves. Zero is 10 seconds.
	Timeout time.Duration
	// From, if set, is the data folder of a stopped server, whose networks and store the cluster takes over.
	From string
}

const maxPartitions = 256

var clusterName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (s *service) checkCluster() error {
	c := &s.Cluster
	switch {
	case c.Name == "" && *c != ClusterConfig{}:
		return errors.New("the settings for a cluster need its name, in --cluster")
	case c.Name == "":
		return nil
	case !clusterName.MatchString(c.Name):
		return errors.New("--cluster takes up to 64 letters, digits, hyphens and underscores")
	case s.topics == nil || s.Postgres == "":
		return errors.New("a cluster needs --kafka and --postgres")
	case len(s.topics.Group()) > 100:
		return errors.New("in a cluster, --kafka-group takes up to 100 characters")
	case s.RebuildStore:
		return errors.New("--rebuild-store is for a server that is in no cluster")
	case c.Partitions < 0 || c.Partitions > maxPartitions:
		return fmt.Errorf("--cluster-partitions must be from 1 to %d", maxPartitions)
	case c.Timeout != 0 && (c.Timeout < time.Second || c.Timeout > 5*time.Minute):
		return errors.New("--cluster-timeout must be from 1s to 5m")
	case c.Advertise == "":
		return nil
	}
	if !strings.Contains(c.Advertise, "://") {
		c.Advertise = s.scheme() + "://" + c.Advertise
	}
	// The text is not repeated, since it may have a password.
	u, err := url.Parse(c.Advertise)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.TrimSuffix(u.String(), "/") != u.Scheme+"://"+u.Host {
		return errors.New("--advertise takes HOST:PORT, or a URL with no path such as https://portent-1.example.com:8443")
	}
	c.Advertise = u.Scheme + "://" + u.Host
	return nil
}

func (s *service) scheme() string {
	if s.TLSCert != "" {
		return "https"
	}
	return "http"
}

func (s *service) advertised() string {
	address := s.front.address.(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(s.Listen)
	if address.IP.IsUnspecified() {
		host, _ = os.Hostname()
	}
	return cmp.Or(s.Cluster.Advertise, s.scheme()+"://"+net.JoinHostPort(host, strconv.Itoa(address.Port)))
}

// trust has the system's authorities and the server's own chain, so that servers which share a certificate or its issuer need no more.
func (e endpoint) trust() *tls.Config {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if e.tls != nil {
		for _, raw := range e.tls.Certificates[0].Certificate {
			if certificate, err := x509.ParseCertificate(raw); err == nil {
				roots.AddCert(certificate)
			}
		}
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}

// openCluster claims the store and the topics, and leaves the server's files for the homes of their networks. It does not join the group.
func (s *service) openCluster(ctx context.Context, e endpoint) (*live.Registry, error) {
	shared := fmt.Sprintf("%q %q %q %t", slices.Sorted(slices.Values(s.Kafka.In)), s.Kafka.Out, s.Kafka.DeadLetters, s.Adapters)
	config := cluster.Config{
		Name: s.Cluster.Name, Group: s.topics.Group(), Address: s.advertised(), TLS: e.trust(), Settings: fmt.Sprintf("%.8x", sha256.Sum256([]byte(shared))),
		Partitions: cmp.Or(s.Cluster.Partitions, 8), Timeout: cmp.Or(s.Cluster.Timeout, 10*time.Second), StopTimeout: s.StopTimeout / 2,
		Dialer: s.topics.Dialer(), Store: s.store, Kinds: s.Kinds, Log: s.Log,
	}
	identity, err := s.claimStore(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := s.topics.ClaimForCluster(ctx, identity.ID, config.Name, identity.Folder); err != nil {
		return nil, err
	}
	config.ID = identity.ID
	if s.cluster, err = cluster.New(ctx, config); err != nil {
		return nil, err
	}
	if err := s.cluster.CheckBrokers(ctx); err != nil {
		return nil, err
	}
	networks, err := live.Open(ctx, s.liveConfig())
	if err != nil {
		return nil, err
	}
	s.cluster.Attach(networks)
	s.Log.Info("joining the cluster", "cluster", config.Name, "id", config.ID, "as", config.Address)
	return networks, s.giveFiles(ctx, networks)
}

// claimStore first copies the folder that the cluster is to begin from, unless that has been done.
func (s *service) claimStore(ctx context.Context, config cluster.Config) (store.Identity, error) {
	if s.Cluster.From == "" {
		return s.store.ClaimForCluster(ctx, config.Name, "")
	}
	data, err := folder.PeekExisting(s.Cluster.From)
	if err != nil {
		return store.Identity{}, configError{err}
	}
	owner, err := s.store.Owner(ctx)
	if err != nil {
		return store.Identity{}, err
	}
	if !strings.HasSuffix(owner, data.ID) {
		return store.Identity{}, fmt.Errorf("the data folder %s does not have its store in this database; "+
			"move it there first, by starting its server once with --postgres and --rebuild-store", s.Cluster.From)
	}
	if owner == data.ID {
		// The lock keeps its server from adding to what has been copied, until the store refuses that server.
		if data, err = folder.Open(s.Cluster.From); err != nil {
			return store.Identity{}, err
		}
		defer data.Close()
		config.ID = store.NewClusterID(data.ID)
		if err := cluster.Import(ctx, config, data); err != nil {
			return store.Identity{}, err
		}
	}
	return s.store.ClaimForCluster(ctx, config.Name, data.ID)
}

// giveFiles reads every table's file before it gives anything.
func (s *service) giveFiles(ctx context.Context, networks *live.Registry) error {
	files, rules := map[string][]store.Given{}, map[string]*live.Rules{}
	for name, source := range s.Rules {
		network, problems := epn.Load(source, s.Kinds...)
		if network == nil {
			return fmt.Errorf("network %q: %w", name, &live.FaultyError{Problems: problems})
		}
		files[name], rules[name] = []store.Given{{Body: source}}, &live.Rules{Network: network}
	}
	for _, n := range networks.Listed() {
		if rules[n.Name] == nil && len(s.Tables) > 0 {
			if stored, err := networks.Rules(ctx, n.Name); err == nil {
				rules[n.Name] = stored
			} else if !errors.Is(err, live.ErrMoving) {
				return err
			}
		}
	}
	fillings, err := s.readTables(rules)
	if err != nil {
		return err
	}
	for _, f := range fillings {
		files[f.network] = append(files[f.network], store.Given{Table: f.rows.Table, Body: f.rows.Bytes()})
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := s.cluster.Give(ctx, name, files[name]); err != nil {
			return fmt.Errorf("network %q: %w", name, err)
		}
	}
	return nil
}

// runCluster returns once the networks run, or ctx has ended.
func (s *service) runCluster(ctx context.Context) (stop func()) {
	if s.cluster == nil {
		return func() {}
	}
	stop = background(s.cluster.Run)
	s.cluster.AwaitNetworks(ctx)
	return stop
}
