package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/server"
)

// serveOptions is what the flags of serve say.
type serveOptions struct {
	server.Config
	accel                 accelOptions
	ruleFiles, tableFiles []string
	logLevel, logFormat   string
	kafka                 kafkaOptions
}

func newServeCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run networks as a server that takes events over HTTP",
		Long: `Run networks as a server. It takes events over HTTP, keeps them in a journal, and serves what the rules derive.

Each flag is also a variable: --tls-cert is PORTENT_TLS_CERT. The flag wins. In a variable, the values
of a flag that can be repeated have commas between them.`,
		Example: `  portent serve --rules rules/fraud.json
  portent serve --listen :8443 --data /var/lib/portent --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd, &o) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 picks a free one")
	addStoreFlags(flags, &o.Data, &o.Postgres)
	flags.BoolVar(&o.RebuildStore, "rebuild-store", false, "fill a new store from the journals, if the folder's own is lost; its tokens are not restored")
	flags.StringArrayVar(&o.ruleFiles, "rules", nil, "run the network in this `file`, under its epn.name; can be repeated")
	flags.StringArrayVar(&o.tableFiles, "table", nil, "fill a table from CSV or JSON, as `[NETWORK/]NAME=FILE`; can be repeated")
	flags.StringVar(&o.Token, "token", "", "an admin's `token`; as a variable it is not shown in the list of processes")
	flags.StringVar(&o.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	flags.StringVar(&o.TLSKey, "tls-key", "", "the PEM `file` of the certificate's key")
	flags.IntVar(&o.Shards, "shards", min(runtime.GOMAXPROCS(0), maxShards), "split each network's keys `N` ways; the output is the same")
	flags.BoolVar(&o.Adapters, "adapters", false, "run the networks' own producers and consumers")
	flags.StringArrayVar(&o.AllowFolders, "allow-folder", nil, "let adapters that were saved through the API use this `folder`; can be repeated")
	flags.StringArrayVar(&o.AllowHosts, "allow-host", nil, "let adapters that were saved through the API reach this `host`; can be repeated")
	o.kafka.addFlags(flags, &o.Kafka)
	o.accel.addFlags(flags)
	addClusterFlags(flags, &o.Cluster)
	flags.Var(newAgeFlag(&o.JournalRetention, 7*day), "journal-retention", "keep each journal for this long; 0 is for ever")
	flags.Var(newSizeFlag(&o.JournalSize, 10<<30), "journal-size", "keep about this much of each network's journal; 0 is no bound")
	flags.Var(newAgeFlag(&o.StoreRetention, 30*day), "store-retention", "keep derived events, refusals and idempotency keys for this long; 0 is for ever")
	flags.Var(newSizeFlag(&o.SnapshotEvery, 256<<20), "snapshot-every", "make a snapshot when a journal has grown by this much")
	flags.Var(newAgeFlag(&o.StopTimeout, 25*time.Second), "stop-timeout", "take at most this long over a clean stop")
	flags.StringVar(&o.logLevel, "log-level", "info", "log from this `level`: debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "text", "log in this `format`: text or json")
	return cmd
}

// addStoreFlags adds the flags that say where a server keeps its data.
func addStoreFlags(flags *pflag.FlagSet, data, postgres *string) {
	flags.StringVar(data, "data", "portent-data", "the `folder` of the journals, the snapshots and the SQLite store")
	flags.StringVar(postgres, "postgres", "", "keep the store in PostgreSQL, at this `URL`")
}

func serve(cmd *cobra.Command, o *serveOptions) (err error) {
	if err := errors.Join(readVariables(cmd.Flags()), o.check(cmd.Flags()), o.kafka.complete(&o.Kafka), completeCluster(cmd.Flags(), &o.Config)); err != nil {
		return usageError(err)
	}
	if o.Log, err = newLogger(cmd.ErrOrStderr(), o.logLevel, o.logFormat); err != nil {
		return usageError(err)
	}
	if o.Tables, err = tablePaths(o.tableFiles); err != nil {
		return usageError(err)
	}
	if o.Rules, err = readNetworks(cmd, o.ruleFiles); err != nil {
		return err
	}
	if err := o.accel.check(); err != nil {
		return usageError(err)
	}
	fleet := o.accel.connect(tellLog(o.Log))
	defer fleet.Close()
	o.Kinds, o.Collectors = kinds(correlation.Kinds(&fleet.Family)), []prometheus.Collector{fleet}

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once, which loses nothing.
	context.AfterFunc(ctx, stop)
	return tableError(cmd, serverError(server.Run(ctx, o.Config)))
}

func serverError(err error) error {
	if errors.Is(err, server.ErrConfig) {
		return usageError(err)
	}
	return err
}

func (o *serveOptions) check(flags *pflag.FlagSet) error {
	switch o.Token = strings.TrimSpace(o.Token); {
	case o.Token == "" && flags.Changed("token"):
		return errors.New("--token is empty")
	case o.Data == "":
		return errors.New("--data is empty")
	case o.Shards < 1 || o.Shards > maxShards:
		return fmt.Errorf("--shards must be from 1 to %d", maxShards)
	case o.SnapshotEvery == 0 || o.StopTimeout == 0:
		return errors.New("--snapshot-every and --stop-timeout must be more than 0")
	}
	return nil
}

func newLogger(w io.Writer, level, format string) (*slog.Logger, error) {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("there is no log level %q; choose debug, info, warn or error", level)
	}
	switch options := (&slog.HandlerOptions{Level: least}); strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, fmt.Errorf("there is no log format %q; choose text or json", format)
}

// readNetworks checks every file before any is used. A network without epn.name takes its file's.
func readNetworks(cmd *cobra.Command, paths []string) (sources map[string][]byte, err error) {
	sources, origins := map[string][]byte{}, map[string]string{}
	for _, path := range paths {
		file, source, readErr := readSource(path)
		if readErr != nil {
			return nil, usageError(readErr)
		}
		if printProblems(cmd.ErrOrStderr(), file); file.network == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), file.summary())
			err = errReported
			continue
		}
		name := cmp.Or(file.network.Name(), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		if other, taken := origins[name]; taken {
			return nil, usageError(fmt.Errorf("%s and %s both hold a network named %q", other, path, name))
		}
		sources[name], origins[name] = source, path
	}
	return sources, err
}

func readSource(path string) (ruleFile, []byte, error) {
	in, err := os.Open(path)
	if err != nil {
		return ruleFile{}, nil, err
	}
	defer in.Close()
	var source bytes.Buffer
	file, err := readRules("-", io.TeeReader(in, &source))
	file.path = path
	return file, source.Bytes(), err
}
