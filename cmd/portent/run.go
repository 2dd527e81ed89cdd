package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/udp"
)

const maxShards = model.MaxShards

func newRunCommand() *cobra.Command {
	var options replay.Options
	var adapters bool
	var tables tableFlag
	var accel accelOptions
	cmd := &cobra.Command{
		Use:   "run RULES INPUT...",
		Short: "Replay events through a network and print what it derives",
		Long: `Replay events through a network, on event time, and print each derived event as a line of JSON.

The inputs are read one after another as one stream. "-" is standard input, and a name
that ends in .gz is unpacked. Messages and a summary go to standard error.

With --udp it reads datagrams instead, until it is interrupted or a FireHose stream stops.

A rule file can name any path or URL, so its producers and consumers are off without --adapters.`,
		Example: `  portent run rules/fraud.json rules/fraud-sample.jsonl
  portent run rules.json monday.csv tuesday.csv.gz --event-type Payment --sort
  tail -f events.jsonl | portent run rules.json -
  portent run rules/firehose-1.json --udp 127.0.0.1:55555
  portent run DoSAttack.json --adapters`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd, args, options, &tables, &accel, adapters)
		},
	}
	flags := cmd.Flags()
	flags.String("until", "", "after the last event, run the clock to this `time`, written as a date in the input is")
	flags.BoolVar(&options.Sort, "sort", false, "put all the events in time order first")
	flags.IntVar(&options.Shards, "shards", min(runtime.GOMAXPROCS(0), maxShards), "split the keys `N` ways; the output is the same")
	addSourceFlags(cmd, &options.Source)
	flags.String("udp", "", "read the datagrams that come to this `address`, HOST:PORT, in place of INPUT")
	flags.IntVar(&options.Source.Generators, "generators", 1, "the `number` of generators that send a FireHose stream")
	tables.add(cmd)
	accel.addFlags(flags)
	flags.BoolVar(&adapters, "adapters", false, "run the network's consumers and, if there is no INPUT, its producers")
	return cmd
}

func run(cmd *cobra.Command, args []string, options replay.Options, tables *tableFlag, accel *accelOptions, adapters bool) error {
	address := cmd.Flag("udp").Value.String()
	if err := errors.Join(checkRun(args, address, options, adapters), accel.check()); err != nil {
		return usageError(err)
	}
	rules, inputs := args[0], args[1:]
	fleet := accel.connect(tellPlainly(cmd.ErrOrStderr()))
	defer fleet.Close()
	network, err := loadNetwork(cmd, rules, correlation.Kinds(&fleet.Family))
	if err != nil {
		return err
	}
	checked := (*model.Sealed)(network).Open()
	if err := options.Source.Check(checked); err != nil {
		return usageError(err)
	}
	if until := cmd.Flag("until"); until.Changed {
		t, err := options.Source.Date("--until", until.Value.String(), checked)
		if err != nil {
			return usageError(errors.New(replay.NameFlags(err.Error())))
		}
		options.Until = &t
	}
	if options.Tables, err = tables.load(network); err != nil {
		return err
	}
	if adapters {
		if options.Adapters, err = replay.FindAdapters(checked, rules, inputs, address == "" && len(inputs) == 0); err != nil {
			return err
		}
	}

	streams := replay.Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Messages: cmd.ErrOrStderr()}
	if address != "" {
		ctx, stop := interruptible(cmd.Context())
		if streams.Socket, err = udp.Listen(ctx, address); err != nil {
			stop()
			return usageError(fmt.Errorf("--udp: %w", err))
		}
		defer streams.Socket.Close()
		defer stop()
	}
	typing := slices.Contains(inputs, replay.StandardInput) && isTerminal(streams.In)
	if isTerminal(streams.Messages) && !typing {
		streams.Terminal = &replay.Terminal{Now: time.Now, ShowsOutput: isTerminal(streams.Out)}
	}
	summary := replay.Run(network, inputs, streams, options)
	if len(accel.addresses) > 0 {
		fmt.Fprintln(streams.Messages, fleet.Summary())
	}
	if summary.Failed() {
		return errReported
	}
	return nil
}

func checkRun(args []string, address string, options replay.Options, adapters bool) error {
	switch {
	case len(args) == 0 || len(args) == 1 && !adapters && address == "":
		return errors.New(`run needs a rule file and at least one input ("-" is standard input)`)
	case options.Shards < 1 || options.Shards > maxShards:
		return fmt.Errorf("--shards must be from 1 to %d", maxShards)
	case options.Source.Generators < 1 || options.Source.Generators > source.MaxGenerators:
		return fmt.Errorf("--generators must be from 1 to %d", source.MaxGenerators)
	case address == "":
		return errors.Join(replay.CheckInputs(args[1:]), replay.CheckOptions(args[1:], options.Source))
	case len(args) > 1:
		return errors.New("--udp takes the place of the inputs; name only the rule file")
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
