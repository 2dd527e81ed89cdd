// Command portent-accel computes correlation windows for Portent on a GPU or a simulated FPGA.
// It is a program of its own because NVIDIA's driver cannot be loaded into a static one.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/internal/offload"
	"github.com/portent-cep/portent/internal/offload/fpga"
	"github.com/portent-cep/portent/internal/offload/gpu"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// A device fills in the server that will serve it.
var devices = map[string]func(context.Context, *offload.Server) (io.Closer, error){
	"gpu": func(_ context.Context, s *offload.Server) (io.Closer, error) {
		card, err := gpu.Open()
		if err == nil {
			s.Member, s.Description, s.Fast = card, card.Description, true
		}
		return card, err
	},
	"fpga-sim": func(ctx context.Context, s *offload.Server) (io.Closer, error) {
		s.Log.Info("starting the simulator, which is compiled the first time")
		simulator, err := fpga.Bench{}.Start(ctx)
		s.Member, s.Description = simulator, "the iCE40 design under Verilator"
		return simulator, err
	},
}

type options struct {
	device, listen string
	verbose        bool
}

// execute returns the exit status: 1 if the device or the address fails, and 2 for a wrong call.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var (
		o       options
		started bool
	)
	cmd := &cobra.Command{
		Use:   "portent-accel --device gpu|fpga-sim",
		Short: "Compute Portent's correlation windows on a device",
		Long: `Compute Portent's correlation windows on a device. Give the address to "portent run" or "portent serve" as --accel.

It keeps nothing, and may be stopped at any time. It has no passwords and no encryption, so listen only on a network that you trust.`,
		Example:       "  portent-accel --device gpu &\n  portent serve --rules rules.json --accel 127.0.0.1:7411",
		Args:          cobra.NoArgs,
		SilenceErrors: true, SilenceUsage: true,
		RunE: func(*cobra.Command, []string) error {
			if devices[o.device] == nil {
				return errors.New("--device must be gpu or fpga-sim")
			}
			if _, _, err := net.SplitHostPort(o.listen); err != nil {
				return errors.New("--listen must be a host and a port, such as 127.0.0.1:7411")
			}
			started = true
			return serve(ctx, o, stderr)
		},
	}
	cmd.Flags().StringVar(&o.device, "device", "", "the `kind` of device: gpu, the first NVIDIA card, or fpga-sim, the FPGA design under Verilator")
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:7411", "the `address` to listen on; port 0 picks a free one")
	cmd.Flags().BoolVar(&o.verbose, "verbose", false, "log a line for each window")
	cmd.SetArgs(args)
	cmd.SetOut(stdout)
	switch err := cmd.Execute(); {
	case err == nil || ctx.Err() != nil:
		return 0
	case !started:
		fmt.Fprintf(stderr, "portent-accel: %v\nSee \"portent-accel --help\".\n", err)
		return 2
	default:
		fmt.Fprintf(stderr, "portent-accel: %v\n", err)
		return 1
	}
}

func serve(ctx context.Context, o options, stderr io.Writer) error {
	level := slog.LevelInfo
	if o.verbose {
		level = slog.LevelDebug
	}
	server := &offload.Server{Log: slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: level}))}
	device, err := devices[o.device](ctx, server)
	if err != nil {
		return err
	}
	defer device.Close()
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return err
	}
	server.Log.Info("listening", "device", server.Description, "address", listener.Addr().String())
	return server.Serve(ctx, listener)
}
