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
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/client"
	"github.com/portent-cep/portent/rules"
	"github.com/portent-cep/portent/scenarios/fraud"
	"github.com/portent-cep/portent/server"
)

func newDemoCommand() *cobra.Command {
	config := server.Config{
		Kinds:      kinds(),
		Simulation: "The payments, the cards and the attacks are made up.",
		// A demo may be left running for days.
		JournalSize: 1 << 30, StoreRetention: 7 * day, SnapshotEvery: 32 << 20, StopTimeout: 5 * time.Second,
	}
	cmd := &cobra.Command{
		Use:   "demo [fraud]",
		Short: "Run the shipped rules on simulated events, with the dashboard",
		Long: `Run the shipped rules on simulated events, with the dashboard. The demo starts with two hours of history.
It keeps its data in a temporary folder, which it deletes when it ends.`,
		ValidArgs: []string{"fraud"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE:      func(cmd *cobra.Command, _ []string) error { return demo(cmd, config) },
	}
	cmd.Flags().StringVar(&config.Listen, "listen", "127.0.0.1:8080", "the `address` to listen on; a free port if this default is taken")
	cmd.Flags().StringVar(&config.Token, "token", "", "an admin's `token`, which an address other than loopback needs")
	return cmd
}

func demo(cmd *cobra.Command, config server.Config) (err error) {
	if !cmd.Flags().Changed("listen") && isTaken(config.Listen) {
		config.Listen = "127.0.0.1:0"
	}
	if config.Data, err = os.MkdirTemp("", "portent-demo-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(config.Data)) }()
	config.Rules = map[string][]byte{"fraud": onEventClock("fraud.json")}
	config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))

	interrupted, stop := interruptible(cmd.Context())
	defer stop()
	config.OnReady = func(address net.Addr) {
		go runSimulator(interrupted, cmd, client.Network{Server: localURL(address), Name: "fraud", Token: config.Token})
	}
	return serverError(server.Run(interrupted, config))
}

func runSimulator(ctx context.Context, cmd *cobra.Command, network client.Network) {
	fmt.Fprintln(cmd.ErrOrStderr(), "Simulating two hours of card payments…")
	err := fraud.Demo(ctx, network, func() {
		fmt.Fprintf(cmd.OutOrStdout(), "The fraud desk is at %s/desk\n", network.Server)
		fmt.Fprintln(cmd.ErrOrStderr(), "All its data is simulated. Ctrl-C ends the demo.")
	})
	if ctx.Err() == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "The simulator has stopped:", err)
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
	return bytes.Replace(source, []byte(`"events": [`), []byte(`"time": {"clock": "event"},`+"\n    "+`"events": [`), 1)
}
