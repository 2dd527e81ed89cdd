package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/adapt"
	"github.com/portent-cep/portent/server/internal/api"
	"github.com/portent-cep/portent/server/internal/bridge"
	"github.com/portent-cep/portent/server/internal/cluster"
	"github.com/portent-cep/portent/server/internal/desk"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/kafka"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/metrics"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/travel"
	"github.com/portent-cep/portent/server/internal/web"
)

// service has the parts of a running server, in the order in which they start.
type service struct {
	Config
	metrics *metrics.Metrics
	bridge  *bridge.Bridge
	// topics is nil without Kafka.
	topics *kafka.Connector
	// A server has either a folder or a cluster.
	folder   *folder.Folder
	cluster  *cluster.Cluster
	store    *store.Store
	kit      *web.Kit
	front    *front
	networks *live.Registry
	desks    *desk.Desks
	graphs   *travel.Graphs
	loop     *adapt.Loop
	api      *api.API
}

// Run serves until ctx ends, and then stops cleanly: requests finish, websockets are closed, and snapshots are written.
func Run(ctx context.Context, config Config) error {
	s := &service{Config: config.orDefaults(), metrics: metrics.New(config.Collectors...)}
	err := s.run(ctx)
	if ctx.Err() != nil && s.api == nil {
		s.Log.Info("stopped before it was ready")
		return nil
	}
	if err == nil {
		s.Log.Info("stopped")
	}
	return err
}

func (s *service) run(ctx context.Context) (err error) {
	endpoint, err := newEndpoint(s.Config)
	if err != nil {
		return configError{err}
	}
	if s.bridge, err = s.newBridge(); err != nil {
		return configError{err}
	}
	if s.topics, err = s.newKafka(); err != nil {
		return configError{err}
	}
	if err := s.checkCluster(); err != nil {
		return configError{err}
	}
	if s.Cluster.Name != "" {
		s.store, err = store.OpenPostgres(ctx, s.Postgres)
	} else if s.folder, err = folder.Open(s.Data); err == nil {
		defer func() { err = errors.Join(err, s.folder.Close()) }()
		s.store, err = openOwnStore(ctx, s.folder, s.Postgres, s.RebuildStore)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()

	keeper, err := access.NewKeeper(ctx, s.store, s.Token, endpoint.address.IP.IsLoopback(), s.Log)
	if errors.Is(err, access.ErrExposed) {
		return configError{err}
	} else if err != nil {
		return err
	}
	defer background(keeper.Run)()
	s.kit = web.NewKit(keeper, s.Log)

	if s.front, err = endpoint.listen(api.Starting(s.kit, s.metrics.ObserveRequest), s.Log); err != nil {
		return err
	}
	defer s.front.close()
	if s.folder == nil {
		s.networks, err = s.openCluster(ctx, endpoint)
	} else {
		s.networks, err = s.openNetworks(ctx)
	}
	if err != nil {
		return err
	}
	return s.serve(ctx)
}

func (s *service) liveConfig() live.Config {
	config := live.Config{
		Folder: s.folder, Store: s.store, Kinds: s.Kinds, Log: s.Log, Shards: s.Shards,
		Journal:  folder.Retention{Age: s.JournalRetention, Bytes: s.JournalSize},
		StoreAge: s.StoreRetention, SnapshotBytes: s.SnapshotEvery,
		RebuildStore: s.RebuildStore, Consumers: s.bridge.Consumers, OnLatency: s.metrics.ObserveLatency,
	}
	if s.topics != nil {
		config.Outlet, config.HasTopics = s.topics.Outlet, s.topics.HasTopics
	}
	if s.cluster != nil {
		config.Cluster = s.cluster
	}
	return config
}

func (s *service) openNetworks(ctx context.Context) (*live.Registry, error) {
	if s.topics != nil {
		// A server that is refused the store must not have taken the topics.
		if err := s.store.Claim(ctx, s.folder.ID); err != nil {
			return nil, err
		}
		if err := s.topics.Claim(ctx, s.folder.ID, s.Data); err != nil {
			return nil, err
		}
	}
	networks, err := live.Open(ctx, s.liveConfig())
	if err != nil {
		return nil, err
	}
	if err = s.adoptStore(ctx); err == nil {
		err = s.saveRules(ctx, networks)
	}
	if err == nil {
		err = s.fillTables(ctx, networks)
	}
	if err != nil {
		limited, cancel := context.WithTimeout(ctx, s.StopTimeout)
		defer cancel()
		return nil, errors.Join(err, networks.Close(limited))
	}
	return networks, nil
}

func (s *service) saveRules(ctx context.Context, networks *live.Registry) error {
	for _, name := range slices.Sorted(maps.Keys(s.Rules)) {
		change := live.Change{Source: s.Rules[name], Author: access.Server, Comment: "given at the start", FromFile: true}
		if _, err := networks.Save(ctx, name, change); err != nil {
			return fmt.Errorf("network %q: %w", name, err)
		}
	}
	return nil
}

func (s *service) serve(ctx context.Context) (err error) {
	stopAdapters := background(func(ctx context.Context) { s.bridge.Run(ctx, s.networks) })
	kafkaFailed, stopKafka := s.runKafka()
	s.desks = desk.New(s.networks, s.Log)
	stopDesks := background(s.desks.Run)
	s.graphs = travel.New(s.networks, s.Log)
	stopGraphs := background(s.graphs.Run)
	s.loop = adapt.New(s.networks, s.Log)
	stopLoop := background(s.loop.Run)
	s.api = s.newAPI()
	s.front.handle(s.api)
	stopCluster := s.runCluster(ctx)
	if s.cluster == nil || ctx.Err() == nil {
		s.announce()
	}
	select {
	case <-ctx.Done():
	case err = <-s.front.failed:
	case err = <-kafkaFailed:
	}

	s.Log.Info("stopping")
	deadline := time.Now().Add(s.StopTimeout)
	s.api.Drain()
	// Half the time is kept for the snapshots.
	s.front.finish(s.StopTimeout / 2)
	stopLoop()
	stopAdapters()
	stopKafka()
	stopDesks()
	stopGraphs()
	s.api.CloseStreams()
	stopCluster()
	limited, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	if err := s.networks.Close(limited); err != nil {
		s.Log.Warn("a network did not close cleanly; the next start replays its journal", "error", err)
	}
	return err
}

func (s *service) announce() {
	s.Log.Info("ready", "networks", len(s.networks.Listed()), "needsToken", s.kit.Keeper.Local() == nil)
	if s.OnReady != nil {
		s.OnReady(s.front.address)
	}
}

// background runs a task until stop, which waits for it.
func background(task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
