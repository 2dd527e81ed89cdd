// Command trafficsumo closes the loop between rules/traffic.json and Eclipse SUMO, over TraCI, and
// prints the total time spent under each policy. docs/traffic.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	ossignal "os/signal"
	"slices"
	"strings"
	"syscall"

	"gonum.org/v1/gonum/stat"

	"github.com/portent-cep/portent/scenarios/traffic"
)

// insideVariable is set for the copy of this program that runs in the namespace.
const insideVariable = "PORTENT_SUMO_INSIDE"

func main() {
	ctx, stop := ossignal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	work := inside
	if os.Getenv(insideVariable) == "" {
		work = outside
	}
	err := work(ctx, os.Args[1:], os.Stdout)
	stop()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && os.Getenv(insideVariable) == "" {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "trafficsumo:", err)
		os.Exit(1)
	}
}

var errNotIsolated = errors.New("a private network namespace cannot be made, and SUMO is not run without one")

func outside(ctx context.Context, args []string, out io.Writer) error {
	cmd, err := isolated(ctx, args...)
	if err == nil {
		cmd.Stdout, cmd.Stderr, cmd.Cancel = out, os.Stderr, func() error { return cmd.Process.Signal(os.Interrupt) }
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotIsolated, err)
	}
	return cmd.Wait()
}

func inside(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("trafficsumo", flag.ExitOnError)
	folder := flags.String("scenario", "", "a `folder` with SUMO's files and a bridge.json, in place of the shipped merge")
	first, seeds := flags.Int("first", 11, "the first `seed`"), flags.Int("seeds", 12, "the `number` of seeds")
	names := flags.String("policies", strings.Join(traffic.Policies, ","), "the `policies`; the first is what the others are set against")
	_ = flags.Parse(args) // It exits on an error.
	policies := strings.Split(*names, ",")
	if *seeds < 1 || flags.NArg() > 0 || slices.ContainsFunc(policies, func(p string) bool { return !slices.Contains(traffic.Policies, p) }) {
		return fmt.Errorf("it takes at least one seed, no arguments, and policies among %s", strings.Join(traffic.Policies, ", "))
	}
	if err := raiseLoopback(); err != nil {
		return err
	}
	files, _ := fs.Sub(shipped, "merge")
	if *folder != "" {
		files = os.DirFS(*folder)
	}
	dir, err := os.MkdirTemp("", "trafficsumo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := prepare(ctx, files, dir)
	if err != nil {
		return err
	}
	var base []float64
	for _, policy := range policies {
		hours := make([]float64, *seeds)
		for i := range hours {
			if hours[i], err = s.run(ctx, policy, *first+i); err != nil {
				return err
			}
		}
		if base == nil {
			base = hours
		}
		report(out, policy, hours, base)
	}
	return nil
}

func report(out io.Writer, policy string, hours, base []float64) {
	better := 0
	for i := range hours {
		if hours[i] < base[i] {
			better++
		}
	}
	mean, deviation := stat.MeanStdDev(hours, nil)
	fmt.Fprintf(out, "%-6s %6.1f vehicle hours, standard error %.1f, saving %.1f%%, better in %d of %d: %.0f\n",
		policy, mean, deviation/math.Sqrt(float64(len(hours))), 100*(1-mean/stat.Mean(base, nil)), better, len(hours), hours)
}
