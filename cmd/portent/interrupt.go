package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interruptible ends at the first signal. A second ends the process at once.
func interruptible(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
