package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/internal/table"
)

// backtester has the flags of `portent backtest`.
type backtester struct {
	cmd      *cobra.Command
	input    replay.Options
	tables   tableFlag
	remote   client.Network
	examples int
	asJSON   bool
}

// fileFlags have no meaning with --server.
var fileFlags = []string{"until", "sort", "shards", "format", "event-type", "columns", "date-format", "table"}

func newBacktestCommand() *cobra.Command {
	b := &backtester{}
	b.cmd = &cobra.Command{
		Use:   "backtest RULES DRAFT INPUT...",
		Short: "Show the alerts that a draft adds, removes and changes",
		Long: `Replay the same events through the current rules and a draft, and compare what they derive.
The inputs are read as by "portent run". Differences leave the exit status 0.

With --server, give only DRAFT. It is compared with that network's current rules, over its journal.`,
		Example: `  portent backtest rules/fraud.json draft.json last-week.jsonl.gz
  portent backtest draft.json --server http://127.0.0.1:8080 --from 2026-03-01T00:00:00Z`,
		RunE: func(_ *cobra.Command, args []string) error { return b.run(args) },
	}
	flags := b.cmd.Flags()
	flags.BoolVar(&b.asJSON, "json", false, "print the result as JSON")
	flags.IntVar(&b.examples, "examples", backtest.DefaultExamples, "show `N` examples of each kind for each rule")
	flags.String("from", "", "count only the alerts from this `time` on")
	flags.String("to", "", "count only the alerts before this `time`")
	flags.StringVar(&b.remote.Server, "server", "", "replay the journal of the server at this `URL`")
	flags.StringVar(&b.remote.Name, "network", "", "the network's `name` on the server, if that is not the draft's epn.name")
	flags.StringVar(&b.remote.Token, "token", "", "an operator's `token` for the server; or set PORTENT_TOKEN")
	flags.String("until", "", "after the last event, run both clocks to this `time`")
	flags.BoolVar(&b.input.Sort, "sort", false, "put all the events in time order first")
	flags.IntVar(&b.input.Shards, "shards", min(runtime.GOMAXPROCS(0), maxShards), "split the keys `N` ways; the result is the same")
	addSourceFlags(b.cmd, &b.input.Source)
	b.tables.add(b.cmd)
	return b.cmd
}

func (b *backtester) run(args []string) error {
	if b.examples < 0 || b.examples > backtest.MaxExamples {
		return usageError(fmt.Errorf("--examples must be from 0 to %d", backtest.MaxExamples))
	}
	compare := b.onFiles
	if b.remote.Server != "" {
		compare = b.onServer
	}
	result, err := compare(args)
	if result == nil {
		return err
	}
	if !b.asJSON {
		result.Print(b.cmd.OutOrStdout())
	} else if err := writeJSON(b.cmd.OutOrStdout(), result); err != nil {
		return err
	}
	result.PrintSummary(b.cmd.ErrOrStderr())
	return err
}

// onFiles may return both a result and an error.
func (b *backtester) onFiles(args []string) (*backtest.Result, error) {
	switch {
	case len(args) < 3:
		return nil, usageError(errors.New(`backtest needs the current rules, a draft and at least one input ("-" is standard input); or a draft and --server`))
	case b.remote.Name != "" || b.remote.Token != "":
		return nil, usageError(errors.New("--network and --token need --server"))
	case b.input.Shards < 1 || b.input.Shards > maxShards:
		return nil, usageError(fmt.Errorf("--shards must be from 1 to %d", maxShards))
	}
	inputs := args[2:]
	if err := errors.Join(replay.CheckInputs(inputs), replay.CheckOptions(inputs, b.input.Source)); err != nil {
		return nil, usageError(err)
	}
	current, err := b.loadVersion(args[0])
	if err != nil {
		return nil, err
	}
	draft, err := b.loadVersion(args[1])
	if err != nil {
		return nil, err
	}
	options, err := b.readTimes(&current, &draft)
	if err != nil {
		return nil, usageError(errors.New(replay.NameFlags(err.Error())))
	}
	if err := b.loadTables(&current, &draft); err != nil {
		return nil, err
	}
	result, clean, err := replay.Backtest(current, draft, inputs, replay.Streams{In: b.cmd.InOrStdin(), Messages: b.cmd.ErrOrStderr()}, options)
	if err == nil && !clean {
		err = errReported
	}
	return result, err
}

func (b *backtester) loadVersion(path string) (replay.Version, error) {
	network, err := loadNetwork(b.cmd, path)
	if err != nil {
		return replay.Version{}, err
	}
	if err := b.input.Source.Check((*model.Sealed)(network).Open()); err != nil {
		return replay.Version{}, usageError(fmt.Errorf("%s: %w", path, err))
	}
	return replay.Version{Name: path, Network: network, Options: b.input}, nil
}

// loadTables gives each side the files of the tables that it declares. The draft may have one more, or one fewer.
func (b *backtester) loadTables(current, draft *replay.Version) (err error) {
	declares := func(v *replay.Version, given string) bool {
		name, _, _ := strings.Cut(given, "=")
		_, err := table.Find((*model.Sealed)(v.Network).Open().Tables, name)
		return err == nil
	}
	for _, sides := range [][2]*replay.Version{{current, draft}, {draft, current}} {
		own := b.tables
		own.given = slices.DeleteFunc(slices.Clone(own.given), func(given string) bool { return !declares(sides[0], given) && declares(sides[1], given) })
		if sides[0].Options.Tables, err = own.load(sides[0].Network); err != nil {
			return err
		}
	}
	return nil
}

// readTimes reads them as the current rules read a date.
func (b *backtester) readTimes(current, draft *replay.Version) (options backtest.Options, err error) {
	read := func(name string) *int64 {
		flag := b.cmd.Flag(name)
		if !flag.Changed {
			return nil
		}
		t, wrong := b.input.Source.Date("--"+name, flag.Value.String(), (*model.Sealed)(current.Network).Open())
		err = cmp.Or(err, wrong)
		return new(t.UnixMilli())
	}
	options = backtest.Options{From: read("from"), To: read("to"), Examples: b.examples}
	if until := read("until"); until != nil {
		current.Options.Until = new(time.UnixMilli(*until))
		draft.Options.Until = current.Options.Until
	}
	if err == nil && options.From != nil && options.To != nil && *options.To <= *options.From {
		err = errors.New("--to must be later than --from")
	}
	return options, err
}

func (b *backtester) onServer(args []string) (*backtest.Result, error) {
	if len(args) != 1 {
		return nil, usageError(errors.New("with --server, backtest takes only the draft; the server has the current rules and the events"))
	}
	if i := slices.IndexFunc(fileFlags, b.cmd.Flags().Changed); i >= 0 {
		return nil, usageError(fmt.Errorf("--%s is for files, and has no meaning with --server", fileFlags[i]))
	}
	if address, err := url.Parse(b.remote.Server); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, usageError(errors.New("--server must be a URL such as http://127.0.0.1:8080"))
	}
	if err := readVariables(b.cmd.Flags(), "token"); err != nil {
		return nil, usageError(err)
	}
	draft, err := loadNetwork(b.cmd, args[0])
	if err != nil {
		return nil, err
	}
	source, err := readAtMost(args[0], document.MaxSize)
	if err != nil {
		return nil, replay.CannotRead(args[0], err)
	}
	version := replay.Version{Network: draft}
	options, err := b.readTimes(&version, &version)
	if err != nil {
		return nil, usageError(err)
	}
	query := url.Values{"examples": {strconv.Itoa(b.examples)}}
	for name, at := range map[string]*int64{"from": options.From, "to": options.To} {
		if at != nil {
			query.Set(name, strconv.FormatInt(*at, 10))
		}
	}
	result := &backtest.Result{}
	b.remote.Name = cmp.Or(b.remote.Name, draft.Name())
	if err := b.remote.Call(b.cmd.Context(), http.MethodPost, "/backtest?"+query.Encode(), source, result); err != nil {
		return nil, fmt.Errorf("network %q: %w", b.remote.Name, err)
	}
	if !result.Complete {
		return result, errReported
	}
	return result, nil
}
