package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/profile"
	"github.com/portent-cep/portent/server"
)

type profileOptions struct {
	data, postgres string
	accel          accelOptions
	longest        time.Duration
	dryRun         bool

	book   profile.Book
	misses []float64
}

func newProfileCommand() *cobra.Command {
	var o profileOptions
	cmd := &cobra.Command{
		Use:   "profile RULES...",
		Short: "Time each implementation of the Correlation rules, so that a server knows their costs beforehand",
		Long: `Time each implementation of the Correlation rules on ever more made-up series, and keep the results in a server's store.
Run it on the server's machine while that is idle, with the --data or --postgres and the --accel that the server has.
Each size is first predicted from the smaller ones, which shows how far the profiles can be trusted.`,
		Example: `  portent profile rules/market.json --data /var/lib/portent`,
		Args:    cobra.MinimumNArgs(1),
		RunE:    o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addStoreFlags(flags, &o.data, &o.postgres)
	o.accel.addFlags(flags)
	flags.Var(newAgeFlag(&o.longest, 500*time.Millisecond), "up-to", "stop at the size at which a window takes this long")
	flags.BoolVar(&o.dryRun, "dry-run", false, "keep nothing")
	return cmd
}

func (o *profileOptions) run(cmd *cobra.Command, paths []string) error {
	if err := errors.Join(readVariables(cmd.Flags(), "data", "postgres", "accel", "accel-timeout"), o.accel.check()); err != nil {
		return usageError(err)
	}
	sources, err := readNetworks(cmd, paths)
	if err != nil {
		return err
	}
	fleet := o.accel.connect(tellPlainly(cmd.ErrOrStderr()))
	defer fleet.Close()
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	timed := false
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		network, _ := epn.Load(sources[name], kinds(correlation.Kinds(&fleet.Family))...)
		for _, r := range (*model.Sealed)(network).Open().Rules {
			if logic, ok := r.Logic.(agent.Adjustable); ok {
				if err := o.time(ctx, cmd.OutOrStdout(), r.Name, logic); err != nil {
					return err
				}
				timed = true
			}
		}
	}
	if !timed {
		return errors.New("there is no Correlation rule to time; a server learns the cost of the other kinds as they run")
	}
	if slices.Sort(o.misses); len(o.misses) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%d sizes were predicted from smaller ones: half within %.0f%%, and nine in ten within %.0f%%.\n",
			len(o.misses), 100*o.misses[len(o.misses)/2], 100*o.misses[len(o.misses)*9/10])
	}
	if o.dryRun {
		return nil
	}
	return serverError(server.KeepProfiles(ctx, o.data, o.postgres, &o.book))
}

func (o *profileOptions) time(ctx context.Context, out io.Writer, rule string, logic agent.Adjustable) error {
	const row = "%-16v%8v%12v%12v%8v\n"
	fmt.Fprintf(out, "%s\n"+row, rule, "implementation", "series", "ms", "predicted", "error")
	defer fmt.Fprintln(out)
	millis := func(d time.Duration) string { return fmt.Sprintf("%.2f", 1000*d.Seconds()) }
	for _, name := range pairwise.Implementations {
		switched := logic.WithImplementation(name)
		if name == pairwise.Auto || switched.(agent.Interchangeable).Implementation().Trouble != nil {
			continue
		}
		err := o.book.Rehearse(ctx, switched.(agent.Rehearsing), o.longest, func(t profile.Trial) {
			predicted, miss := "", ""
			if t.Predicted > 0 {
				predicted, miss, o.misses = millis(t.Predicted), fmt.Sprintf("%.0f%%", 100*t.Miss()), append(o.misses, t.Miss())
			}
			fmt.Fprintf(out, row, t.Implementation, t.Series, millis(t.Took), predicted, miss)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
