package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/scenarios/fraud"
)

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate SCENARIO",
		Short: "Make up events, for a file or a server",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("name a scenario: fraud, traffic, market or firehose"))
		},
	}
	cmd.AddCommand(newSimulateFraudCommand(), newSimulateTrafficCommand(), newSimulateMarketCommand(), newSimulateFireHoseCommand())
	return cmd
}

const maxSimulated = 100_000_000

type fraudOptions struct {
	fraud.Settings
	start, labels     string
	duration, history time.Duration
	network           client.Network
	brokers           []string
	topic             string
}

func newSimulateFraudCommand() *cobra.Command {
	o := fraudOptions{Settings: fraud.Usual}
	cmd := &cobra.Command{
		Use:   "fraud",
		Short: "Card payments for rules/fraud.json, with attacks among them",
		Long: `Card payments for rules/fraud.json, with attacks among them. They go to standard output as JSON Lines,
or with --server to a network or with --kafka to a topic, in real time until interrupted.`,
		Example: `  portent simulate fraud --duration 2h --labels labels.csv > payments.jsonl
  portent simulate fraud --server http://127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Uint64Var(&o.Seed, "seed", o.Seed, "the same `number` gives the same payments")
	flags.IntVar(&o.Cards, "cards", o.Cards, "the `number` of cards in use")
	flags.Float64Var(&o.Rate, "rate", o.Rate, "the mean `number` of ordinary purchases in a second")
	flags.Var(newAgeFlag(&o.AttackEvery, o.AttackEvery), "attack-every", "the mean time between attacks; 0 is none")
	flags.StringVar(&o.labels, "labels", "", "list the fraudulent payments in this CSV `file`")
	flags.StringVar(&o.start, "start", "2026-03-02T08:00:00Z", "the `time` at which a file begins")
	flags.Var(newAgeFlag(&o.duration, time.Hour), "duration", "the time that a file covers")
	flags.StringVar(&o.network.Server, "server", "", "post to the server at this `URL`")
	flags.StringVar(&o.network.Name, "network", "fraud", "the `name` of the server's network")
	flags.StringVar(&o.network.Token, "token", "", "a producer's `token`; also PORTENT_TOKEN")
	flags.StringSliceVar(&o.brokers, "kafka", nil, "produce to these Kafka `brokers`: HOST:PORT, with commas between several")
	flags.StringVar(&o.topic, "topic", "payments", "the `name` of the topic")
	flags.Var(newAgeFlag(&o.history, 0), "history", "first post this much of the past, which needs a network on the event clock")
	cmd.MarkFlagsMutuallyExclusive("server", "kafka", "start")
	cmd.MarkFlagsMutuallyExclusive("server", "kafka", "duration")
	return cmd
}

func parseStart(text string) (time.Time, error) {
	start, err := time.Parse(time.RFC3339, text)
	if err != nil || start.Year() < 1970 || start.Year() > 2200 {
		return start, fmt.Errorf("--start takes a time from 1970 to 2200, such as 2026-03-02T08:00:00Z, not %q", text)
	}
	return start, nil
}

func (o *fraudOptions) check(cmd *cobra.Command) (err error) {
	if o.Start, err = parseStart(o.start); err != nil {
		return err
	}
	switch {
	case o.Cards < 1 || o.Cards > maxSimulated:
		return fmt.Errorf("--cards must be from 1 to %d", maxSimulated)
	case !(o.Rate >= 0.001 && o.Rate <= 1e6):
		return errors.New("--rate must be from 0.001 to 1000000")
	case o.AttackEvery > 365*day || o.duration > 3650*day || o.history > 3650*day:
		return errors.New("--attack-every may be a year, and --duration and --history ten")
	case o.AttackEvery > 0 && o.AttackEvery < time.Millisecond:
		return errors.New("--attack-every must be 0, or at least 1ms")
	case o.network.Server == "" && (o.history > 0 && o.brokers == nil || cmd.Flags().Changed("network")):
		return errors.New("--history and --network need --server; --history also works with --kafka")
	case o.brokers == nil && cmd.Flags().Changed("topic"):
		return errors.New("--topic needs --kafka")
	}
	return readVariables(cmd.Flags(), "token")
}

func (o *fraudOptions) run(cmd *cobra.Command) (err error) {
	if err := o.check(cmd); err != nil {
		return usageError(err)
	}
	labels := io.Discard
	if o.labels != "" {
		file, createErr := os.Create(o.labels)
		if createErr != nil {
			return usageError(createErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		labels = file
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	record := &fraudRecord{labels: csv.NewWriter(labels)}
	if o.network.Server == "" && o.brokers == nil {
		err = fraud.New(o.Settings).RunTo(ctx, o.Start.Add(o.duration), record.after(func(_ context.Context, batch []fraud.Payment) error {
			_, err := cmd.OutOrStdout().Write(fraud.Lines(batch))
			return err
		}))
	} else {
		err = o.runLive(ctx, record)
	}
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d simulated payments, %d of them fraudulent\n", record.payments, record.fraudulent)
	}
	return err
}

func (o *fraudOptions) runLive(ctx context.Context, record *fraudRecord) (err error) {
	sink := fraud.Producer(o.network)
	if o.brokers != nil {
		var done func() error
		if sink, done, err = fraud.KafkaProducer(o.brokers, o.topic); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, done()) }()
	}
	o.Start = time.Now().Add(-o.history)
	if err = fraud.New(o.Settings).RunLive(ctx, record.after(sink)); ctx.Err() != nil {
		err = nil
	}
	return err
}

// fraudRecord counts and labels the payments that a sink has taken.
type fraudRecord struct {
	labels               *csv.Writer
	payments, fraudulent int
}

func (r *fraudRecord) after(sink fraud.Sink) fraud.Sink {
	rows := [][]string{{"transaction_id", "attack", "incident"}}
	return func(ctx context.Context, batch []fraud.Payment) error {
		if err := sink(ctx, batch); err != nil {
			return err
		}
		for _, p := range batch {
			if r.payments++; p.Attack != "" {
				r.fraudulent++
				rows = append(rows, []string{p.ID, p.Attack, strconv.Itoa(p.Incident)})
			}
		}
		err := r.labels.WriteAll(rows)
		rows = nil
		return err
	}
}
