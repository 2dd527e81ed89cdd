package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/rules"
	"github.com/portent-cep/portent/server"
)

func newDemoCommand() *cobra.Command {
	config := server.Config{
		Kinds: kinds(),
		// A demo may be left running for days.
		JournalSize: 1 << 30, StoreRetention: 7 * day, SnapshotEvery: 32 << 20, StopTimeout: 5 * time.Second,
	}
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	cmd := &cobra.Command{
		Use:   "demo [" + strings.Join(names, "|") + "]",
		Short: "Run the shipped rules on simulated events, with the dashboard",
		Long: `Run the shipped rules on simulated events, with the dashboard: one scenario, or else all. Each starts with some history.
The demo keeps its data in a temporary folder, which it deletes when it ends.`,
		ValidArgs: names,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo(cmd, config, slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return len(args) > 0 && s.name != args[0] }))
		},
	}
	cmd.Flags().StringVar(&config.Listen, "listen", "127.0.0.1:8080", "the `address` to listen on; a free port if this default is taken")
	cmd.Flags().StringVar(&config.Token, "token", "", "an admin's `token`, which an address other than loopback needs")
	return cmd
}

func demo(cmd *cobra.Command, config server.Config, chosen []scenario) (err error) {
	if !cmd.Flags().Changed("listen") && isTaken(config.Listen) {
		config.Listen = "127.0.0.1:0"
	}
	if config.Data, err = os.MkdirTemp("", "portent-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(config.Data)) }()
	config.Rules, config.Simulation = map[string][]byte{}, "Every event here is made up, and the road runs 20 times as fast as real time."
	if len(chosen) == 1 {
		config.Simulation = chosen[0].madeUp
	}
	for _, s := range chosen {
		if config.Rules[s.name] = onEventClock(s.name + ".json"); s.equip != nil {
			config.Rules[s.name] = s.equip(config.Rules[s.name])
		}
	}
	config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))

	interrupted, stop := interruptible(cmd.Context())
	defer stop()
	config.OnReady = func(address net.Addr) {
		go runSimulators(interrupted, cmd, chosen, client.Network{Server: localURL(address), Token: config.Token})
	}
	return serverError(server.Run(interrupted, config))
}

// runSimulators starts each when the one before has its past, so that the first screen is soon there.
func runSimulators(ctx context.Context, cmd *cobra.Command, chosen []scenario, network client.Network) {
	for _, s := range chosen {
		fmt.Fprintf(cmd.ErrOrStderr(), "Simulating %s…\n", s.past)
		starting, started := context.WithCancel(ctx)
		network.Name = s.name
		go func(network client.Network) {
			defer started()
			err := s.run(ctx, network, func() {
				fmt.Fprintf(cmd.OutOrStdout(), "%s is at %s/networks/%s/%s\n", s.screen, network.Server, s.name, s.path)
				started()
			})
			if ctx.Err() == nil {
				fmt.Fprintf(cmd.ErrOrStderr(), "The %s simulator has stopped: %v\n", s.name, err)
			}
		}(network)
		if <-starting.Done(); ctx.Err() != nil {
			break
		}
	}
	if ctx.Err() == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "All its data is simulated. Ctrl-C ends the demo.")
	}
}

func isTaken(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err != nil || listener.Close() != nil
}

func localURL(address net.Addr) string {
	local := *address.(*net.TCPAddr)
	if local.IP.IsUnspecified() {
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + local.String()
}

// onEventClock returns a shipped network that can be given a past. It edits the text, whose layout the studio shows.
func onEventClock(file string) []byte {
	source, _ := fs.ReadFile(rules.Files(), file)
	if bytes.Contains(source, []byte(`"clock": "event"`)) {
		return source
	}
	return bytes.Replace(source, []byte(`"events": [`), []byte(`"time": {"clock": "event"},`+"\n    "+`"events": [`), 1)
}
