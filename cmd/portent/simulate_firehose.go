package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/udp"
	"github.com/portent-cep/portent/scenarios/firehose"
)

var fireHoseStreams = []string{firehose.PowerLaw: "powerlaw", firehose.ActiveSet: "active", firehose.TwoLevel: "twolevel"}

// stopFor is how long a generator repeats its stop packet to a receiver that stays.
const stopFor = time.Second

type fireHoseOptions struct {
	firehose.Settings
	stream, address string
	packets         int64
	rate            float64
}

func newSimulateFireHoseCommand() *cobra.Command {
	var o fireHoseOptions
	cmd := &cobra.Command{
		Use:   "firehose",
		Short: "The streams of the FireHose benchmark, for rules/firehose-1.json to -3.json",
		Long: `The streams of the FireHose benchmark, for rules/firehose-1.json to -3.json. The packets go to standard
output, or with --udp each in a datagram, followed by stop packets.`,
		Example: `  portent simulate firehose --stream 2 --packets 100000 > active.firehose
  portent simulate firehose --stream 1 --udp 127.0.0.1:55555 --rate 2e6`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.stream, "stream", "1", "which `generator`: 1 or powerlaw, 2 or active, 3 or twolevel")
	flags.Int64Var(&o.packets, "packets", 100_000, "the `number` of packets; 0 goes on until interrupted")
	flags.Uint64Var(&o.Seed, "seed", 1, "the same `number` gives the same stream")
	flags.StringVar(&o.address, "udp", "", "send to this `address`, HOST:PORT")
	flags.Float64Var(&o.rate, "rate", 0, "the `number` of datums in a second; 0 is as fast as can be")
	flags.IntVar(&o.Generators, "generators", 1, "the `number` of generators that run side by side")
	flags.IntVar(&o.Index, "index", 0, "this one's `number` among them, from 0")
	return cmd
}

func (o *fireHoseOptions) check() error {
	if o.Stream = slices.Index(fireHoseStreams, strings.ToLower(o.stream)); o.Stream < 0 {
		o.Stream, _ = strconv.Atoi(o.stream)
	}
	switch {
	case o.Stream < firehose.PowerLaw || o.Stream > firehose.TwoLevel:
		return fmt.Errorf("there is no stream %q; choose 1 or powerlaw, 2 or active, 3 or twolevel", o.stream)
	case o.packets < 0:
		return errors.New("--packets cannot be negative")
	case o.rate != 0 && !(o.rate >= 1 && o.rate <= 1e12):
		return errors.New("--rate must be 0, or from 1 to 1e12")
	case o.Generators < 1 || o.Generators > source.MaxGenerators:
		return fmt.Errorf("--generators must be from 1 to %d", source.MaxGenerators)
	case o.Index < 0 || o.Index >= o.Generators:
		return errors.New("--index counts from 0, and must be less than --generators")
	case o.packets == 0:
		o.packets = math.MaxInt64
	}
	return nil
}

func (o *fireHoseOptions) run(cmd *cobra.Command) error {
	if err := o.check(); err != nil {
		return usageError(err)
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	if o.address == "" {
		return o.send(ctx, firehose.Text(cmd.OutOrStdout()), cmd.ErrOrStderr())
	}
	socket, err := udp.Dial(o.address)
	if err != nil {
		return usageError(fmt.Errorf("--udp: %w", err))
	}
	defer socket.Close()
	if err := o.send(ctx, socket.Write, cmd.ErrOrStderr()); err != nil {
		return err
	}
	if socket.Refused {
		fmt.Fprintf(cmd.ErrOrStderr(), "portent: warning: for some of that time nothing listened at %s\n", o.address)
	}
	// A generator that is interrupted still tells its receiver.
	ctx, cancel := context.WithTimeout(cmd.Context(), stopFor)
	defer cancel()
	socket.Refused = false
	return o.SendStop(ctx, socket.Write, func() bool { return socket.Refused })
}

func (o *fireHoseOptions) send(ctx context.Context, to firehose.Sink, messages io.Writer) error {
	stream, started := firehose.New(o.Settings).Packets(o.packets), time.Now()
	sent, err := firehose.Send(ctx, stream, to, o.rate/float64(o.PerPacket()))
	if err != nil {
		return err
	}
	datums, pace := sent*int64(o.PerPacket()), ""
	if o.address != "" {
		pace = fmt.Sprintf(", at %.0f a second", float64(datums)/time.Since(started).Seconds())
	}
	fmt.Fprintf(messages, "%d packets with %d datums%s\n", sent, datums, pace)
	return nil
}
