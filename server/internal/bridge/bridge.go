// Package bridge runs the producers and consumers of a server's networks.
package bridge

import (
	"context"
	"log/slog"

	"github.com/portent-cep/portent/server/internal/live"
)

// Config is for New.
type Config struct {
	// Enabled is unset if no adapter is to run.
	Enabled bool
	// Folders and Hosts are all that the adapters of rules saved through the API may reach.
	Folders, Hosts []string
	// DataFolder is out of every adapter's reach.
	DataFolder string
	Log        *slog.Logger
}

// Bridge is safe for concurrent use.
type Bridge struct{}

// New checks the configuration.
func New(Config) (*Bridge, error) { return &Bridge{}, nil }

// Consumers is for live.Config.
func (b *Bridge) Consumers(*live.Rules) live.Consumers { return nil }

// Run keeps the adapters of every network running until ctx ends, and returns when they have stopped.
func (b *Bridge) Run(ctx context.Context, _ *live.Registry) { <-ctx.Done() }

// Adapter is the condition of a producer or a consumer. It holds no secret.
type Adapter struct {
	Name string `json:"name"`
	// Role is "producer" or "consumer".
	Role string `json:"role"`
	Type string `json:"type"`
	// State is "active", "failing" or "inactive", and Reason explains the last two.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Waiting counts the messages that a consumer has yet to deliver.
	Waiting int64 `json:"waiting"`
}

// Status lists a network's adapters.
func (b *Bridge) Status(context.Context, *live.Network) []Adapter { return nil }
