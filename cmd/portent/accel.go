package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/portent-cep/portent/internal/offload"
)

// accelOptions is what the flags about portent-accel say.
type accelOptions struct {
	addresses []string
	timeout   time.Duration
}

func (o *accelOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.addresses, "accel", nil, "hand correlation windows to the portent-accel at this `address`; can be repeated")
	flags.Var(newAgeFlag(&o.timeout, offload.DefaultTimeout), "accel-timeout", "compute a window here if portent-accel takes longer than this")
}

func (o *accelOptions) check() error {
	for i, address := range o.addresses {
		_, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return fmt.Errorf("--accel must be a host and a port, such as 127.0.0.1:7411, not %q", address)
		}
		if slices.Contains(o.addresses[:i], address) {
			return fmt.Errorf("--accel names %s twice", address)
		}
	}
	if o.timeout == 0 {
		return errors.New("--accel-timeout must be more than 0")
	}
	return nil
}

func (o *accelOptions) connect(tell func(slog.Level, string)) *offload.Fleet {
	return offload.NewFleet(o.addresses, offload.Options{Timeout: o.timeout}, tell)
}

func tellLog(log *slog.Logger) func(slog.Level, string) {
	return func(level slog.Level, sentence string) { log.Log(context.Background(), level, sentence) }
}

func tellPlainly(w io.Writer) func(slog.Level, string) {
	return func(level slog.Level, sentence string) {
		if level >= slog.LevelWarn {
			sentence = "warning: " + sentence
		}
		fmt.Fprintln(w, sentence)
	}
}
