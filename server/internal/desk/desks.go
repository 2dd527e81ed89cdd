// Package desk gathers the detections of networks into cases, for analysts to work on.
package desk

import (
	"context"
	"log/slog"

	"github.com/portent-cep/portent/server/internal/live"
)

// Desks has a desk for each network whose rules have "cases". It is safe for concurrent use.
type Desks struct{}

// New returns the desks of a registry's networks.
func New(*live.Registry, *slog.Logger) *Desks { return &Desks{} }

// Run keeps the cases up to date until ctx ends.
func (*Desks) Run(ctx context.Context) { <-ctx.Done() }
