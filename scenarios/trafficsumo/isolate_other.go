//go:build !linux

package main

import (
	"context"
	"errors"
	"os/exec"
)

var errNoNamespaces = errors.New("SUMO listens on every interface, so the bridge needs Linux's network namespaces")

func isolated(context.Context, ...string) (*exec.Cmd, error) { return nil, errNoNamespaces }

func raiseLoopback() error { return errNoNamespaces }
