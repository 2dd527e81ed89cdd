package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/scenarios/traffic"
)

const maxRuns = 10_000

type trafficOptions struct {
	traffic.Trial
	corridor, rules, readings             string
	noNoise, asJSON, forecasts, showRules bool
	network                               client.Network
	speed                                 float64
}

func newSimulateTrafficCommand() *cobra.Command {
	var o trafficOptions
	cmd := &cobra.Command{
		Use:   "traffic",
		Short: "A freeway with metered on-ramps, under a policy or a server's control",
		Long: `A freeway with metered on-ramps. It prints the time that traffic spends under a policy, as the mean of some runs.
The policy full is rules/traffic.json with the corridor's topology. With --server the road posts its readings
to a network there instead, and obeys that network's actions until interrupted.`,
		Example: `  portent simulate traffic --policy none --runs 30
  portent simulate traffic --corridor my-road.json --policy full --runs 30 --json
  portent simulate traffic --server http://127.0.0.1:8080 --speed 30`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.corridor, "corridor", traffic.Usual, "a corridor's `file`, or one of "+strings.Join(traffic.Shipped(), ", "))
	flags.StringVar(&o.Policy, "policy", traffic.Full, "the `name` of what sets the signals: "+strings.Join(traffic.Policies, ", "))
	flags.IntVar(&o.Runs, "runs", 1, "the `number` of runs")
	flags.Uint64Var(&o.First, "seed", 0, "the `number` of the first run; the same number gives the same traffic")
	flags.BoolVar(&o.noNoise, "no-noise", false, "take the demand as declared, and measure it exactly")
	flags.BoolVar(&o.Incident, "incident", false, "let the corridor's incident happen")
	flags.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	flags.BoolVar(&o.forecasts, "forecasts", false, "score the network's forecasts under the other policies too")
	flags.StringVar(&o.readings, "readings", "", "write the first run's readings to this `file`, as JSON Lines")
	flags.StringVar(&o.rules, "rules", "", "use the network in this `file`, as it is")
	flags.BoolVar(&o.showRules, "print-rules", false, "print the network for the corridor, and run nothing")
	flags.StringVar(&o.network.Server, "server", "", "let the server at this `URL` control the road")
	flags.StringVar(&o.network.Name, "network", "traffic", "the `name` of the server's network")
	flags.StringVar(&o.network.Token, "token", "", "an operator's `token`; also PORTENT_TOKEN")
	flags.Float64Var(&o.speed, "speed", 1, "with --server, the `number` of simulated seconds in a real one")
	for _, offline := range []string{"policy", "runs", "json", "forecasts", "readings", "rules", "print-rules"} {
		cmd.MarkFlagsMutuallyExclusive("server", offline)
	}
	return cmd
}

func (o *trafficOptions) check(cmd *cobra.Command) error {
	switch {
	case !slices.Contains(traffic.Policies, o.Policy):
		return fmt.Errorf("--policy is one of %s, not %q", strings.Join(traffic.Policies, ", "), o.Policy)
	case o.Runs < 1 || o.Runs > maxRuns:
		return fmt.Errorf("--runs must be from 1 to %d", maxRuns)
	case !(o.speed >= 0.5 && o.speed <= 10_000):
		return errors.New("--speed must be from 0.5 to 10000")
	case o.network.Server == "" && (cmd.Flags().Changed("speed") || cmd.Flags().Changed("network")):
		return errors.New("--speed and --network need --server")
	}
	return readVariables(cmd.Flags(), "token")
}

func openCorridor(name string) (*traffic.Corridor, error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && slices.Contains(traffic.Shipped(), name) {
		return traffic.Open(name)
	} else if err != nil {
		return nil, usageError(err)
	}
	defer file.Close()
	corridor, err := traffic.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return corridor, nil
}

func (o *trafficOptions) run(cmd *cobra.Command) (err error) {
	if err := o.check(cmd); err != nil {
		return usageError(err)
	}
	if o.Corridor, err = openCorridor(o.corridor); err != nil {
		return err
	}
	if o.Noisy = !o.noNoise; o.Incident && o.Plant.Incident == nil {
		return usageError(errors.New("--incident needs a corridor whose plant has an incident"))
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	if o.network.Server != "" {
		return o.runLive(ctx, cmd.ErrOrStderr())
	}
	from, source := o.corridor, o.Rules()
	if o.rules != "" {
		if source, err = os.ReadFile(o.rules); err != nil {
			return usageError(err)
		}
		from = o.rules
	}
	network, err := traffic.Load(source)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	if o.showRules {
		_, err = cmd.OutOrStdout().Write(source)
		return err
	}
	if o.Policy == traffic.Full || o.forecasts {
		o.Network = network
	}
	return o.runTrial(ctx, cmd.OutOrStdout())
}

func (o *trafficOptions) runTrial(ctx context.Context, out io.Writer) (err error) {
	if o.readings != "" {
		file, createErr := os.Create(o.readings)
		if createErr != nil {
			return usageError(createErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		o.Readings = file
	}
	r, err := o.Run(ctx)
	if err != nil {
		return err
	}
	if o.asJSON {
		return json.NewEncoder(out).Encode(r)
	}
	fmt.Fprintf(out, "Total time spent   %.1f vehicle hours (standard error %.1f), of which %.1f are delay\n", r.TTS, r.StandardError, r.Delay)
	fmt.Fprintf(out, "Ramp overflow      %.2f vehicle hours, in %.1f minutes\n", r.Spill, r.OverflowMinutes)
	fmt.Fprintf(out, "Longest ramp wait  %.1f minutes\n", r.LongestWaitMinutes)
	if r.Scores != nil {
		fmt.Fprintf(out, "Queue estimates    off by %.1f vehicles (RMS)\n", r.Scores.QueueError)
		for _, f := range r.Scores.Forecasts {
			fmt.Fprintf(out, "Forecasts from %.1f %d, of which %.0f%% came true and %.0f%% too late; they foretold %.0f%% of %d breakdowns, by a median of %.1f minutes\n",
				f.Certainty, f.Count, 100*f.Precision, 100*f.Late, 100*f.Recall, r.Scores.Breakdowns, f.LeadMinutes)
		}
	}
	return nil
}

func (o *trafficOptions) runLive(ctx context.Context, messages io.Writer) error {
	live, err := traffic.Connect(ctx, o.Corridor, o.network, time.Now().Add(-time.Minute), o.First, o.Noisy)
	if err != nil {
		return err
	}
	if o.Incident {
		live.Road.Schedule(*o.Plant.Incident)
		live.Twin.Schedule(*o.Plant.Incident)
	}
	if err := live.Report(ctx); err != nil {
		return err
	}
	if err = live.Run(ctx, o.speed); ctx.Err() == nil {
		return err
	}
	fmt.Fprintf(messages, "%.0f simulated minutes: %.1f vehicle hours, against %.1f with no control\n", live.Road.Minute(), live.Road.Totals.TTS, live.Twin.Totals.TTS)
	return nil
}
