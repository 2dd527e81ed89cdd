package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/scenarios/market"
)

const (
	maxSymbols = 100_000
	// maxTruths bounds the rows of the file that says what is planted.
	maxTruths = 1_000_000
)

type marketOptions struct {
	market.Settings
	start, truth, stories string
	duration, history     time.Duration
	network               client.Network
}

func newSimulateMarketCommand() *cobra.Command {
	o := marketOptions{Settings: market.Usual}
	cmd := &cobra.Command{
		Use:   "market",
		Short: "Ticks and messages for rules/market.json, with planted sectors, leaders, news and spam",
		Long: `Ticks and messages for rules/market.json, with planted sectors, leaders, news and spam. They go to standard output
as JSON Lines, or with --server to a network, in real time until interrupted.`,
		Example: `  portent simulate market --truth truth.csv | portent run rules/market.json -
  portent simulate market --server http://127.0.0.1:8080 --history 30m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "the same `number` gives the same events")
	flags.IntVar(&o.Sectors, "sectors", o.Sectors, "the `number` of sectors")
	flags.IntVar(&o.Size, "sector-size", o.Size, "the `number` of symbols in each")
	flags.IntVar(&o.Loners, "loners", o.Loners, "the `number` of symbols in none")
	flags.Float64Var(&o.Rate, "rate", o.Rate, "the mean `number` of a symbol's ticks in a second")
	flags.Var(newAgeFlag(&o.Regime, o.Regime), "regime", "how long a regime lasts; 0 is for ever")
	flags.Float64Var(&o.Chatter, "chatter", o.Chatter, "the mean `number` of ordinary messages about a symbol in a minute; 0 is no messages at all")
	flags.StringVar(&o.stories, "stories", "", "list the planted news and spam in this CSV `file`")
	flags.StringVar(&o.truth, "truth", "", "list what is planted in this CSV `file`")
	flags.StringVar(&o.start, "start", "2026-03-02T08:00:00Z", "the `time` at which a file begins")
	flags.Var(newAgeFlag(&o.duration, 30*time.Minute), "duration", "the time that a file covers")
	flags.StringVar(&o.network.Server, "server", "", "post to the server at this `URL`")
	flags.StringVar(&o.network.Name, "network", "market", "the `name` of the server's network")
	flags.StringVar(&o.network.Token, "token", "", "a producer's `token`; also PORTENT_TOKEN")
	flags.Var(newAgeFlag(&o.history, 0), "history", "first post this much of the past")
	for _, ofFiles := range []string{"start", "duration", "truth", "stories"} {
		cmd.MarkFlagsMutuallyExclusive("server", ofFiles)
	}
	return cmd
}

func (o *marketOptions) check(cmd *cobra.Command) (err error) {
	if o.Start, err = parseStart(o.start); err != nil {
		return err
	}
	switch symbols := o.Sectors*o.Size + o.Loners; {
	case o.Sectors < 0 || o.Loners < 0 || o.Size < 2:
		return errors.New("--sector-size must be at least 2, and --sectors and --loners at least 0")
	case max(o.Sectors, o.Size, o.Loners, symbols) > maxSymbols || symbols == 0:
		return fmt.Errorf("the sectors and the loners must have from 1 to %d symbols", maxSymbols)
	case !(o.Rate >= 0.001 && o.Rate <= market.MaxRate):
		return fmt.Errorf("--rate must be from 0.001 to %d", market.MaxRate)
	case !(o.Chatter >= 0 && o.Chatter <= market.MaxChatter):
		return fmt.Errorf("--chatter must be from 0 to %d", market.MaxChatter)
	case o.Regime > 0 && o.Regime < time.Second:
		return errors.New("--regime must be 0, or at least 1s")
	case o.duration > 365*day || o.history > 365*day:
		return errors.New("--duration and --history may be a year")
	case o.truth != "" && o.RegimeAt(o.Start.Add(o.duration))*symbols > maxTruths:
		return fmt.Errorf("--truth would have more than %d rows; use a longer --regime", maxTruths)
	case o.network.Server == "" && (o.history > 0 || cmd.Flags().Changed("network")):
		return errors.New("--history and --network need --server")
	}
	return readVariables(cmd.Flags(), "token")
}

func (o *marketOptions) run(cmd *cobra.Command) (err error) {
	if err := o.check(cmd); err != nil {
		return usageError(err)
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	events := 0
	counting := func(sink market.Sink) market.Sink {
		return func(ctx context.Context, lines []byte) error {
			err := sink(ctx, lines)
			if err == nil {
				events += bytes.Count(lines, []byte("\n"))
			}
			return err
		}
	}
	if o.network.Server != "" {
		o.Start = time.Now().Add(-o.history)
		if err = market.New(o.Settings).RunLive(ctx, counting(o.network.Producer("record"))); ctx.Err() != nil {
			err = nil
		}
	} else if err = errors.Join(o.writeTruth(), o.writeStories()); err == nil {
		err = market.New(o.Settings).RunTo(ctx, o.Start.Add(o.duration), counting(func(_ context.Context, lines []byte) error {
			_, err := cmd.OutOrStdout().Write(lines)
			return err
		}))
	}
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d simulated events\n", events)
	}
	return err
}

func (o *marketOptions) writeTruth() error {
	if o.truth == "" {
		return nil
	}
	simulation, text := market.New(o.Settings), []byte("from,symbol,group,leads\n")
	for regime := range o.RegimeAt(o.Start.Add(o.duration-1)) + 1 {
		from := o.Start.Add(time.Duration(regime) * o.Regime).UTC().Format(time.RFC3339Nano)
		for _, p := range simulation.Truth(regime) {
			text = fmt.Appendf(text, "%s,%s,%s,%t\n", from, p.Symbol, p.Group, p.Leads)
		}
	}
	return writeList(o.truth, text)
}

func (o *marketOptions) writeStories() error {
	if o.stories == "" {
		return nil
	}
	text := []byte("from,to,symbol,kind,words\n")
	for _, s := range market.New(o.Settings).Stories(o.Start.Add(o.duration)) {
		text = fmt.Appendf(text, "%s,%s,%s,%s,%s\n", s.From.UTC().Format(time.RFC3339Nano), s.To.UTC().Format(time.RFC3339Nano), s.Symbol, s.Kind, strings.Join(s.Words, " "))
	}
	return writeList(o.stories, text)
}

func writeList(path string, text []byte) error {
	if err := os.WriteFile(path, text, 0o666); err != nil {
		return usageError(err)
	}
	return nil
}
