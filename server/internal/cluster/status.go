package cluster

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/cluster/partition"
	"github.com/portent-cep/portent/server/internal/store"
)

// Status says who has what, as far as this server knows. Servers go by their addresses.
type Status struct {
	Name     string    `json:"name"`
	ID       string    `json:"id"`
	Self     string    `json:"self"`
	Servers  []Server  `json:"servers"`
	Networks []Network `json:"networks"`
	Warnings []string  `json:"warnings"`
}

// Server is a member of the cluster.
type Server struct {
	Address string `json:"address"`
	Started string `json:"started"`
}

// Network is where one runs. Reason explains the State Failing, and Partitions has the owner of each, or "".
type Network struct {
	Name       string   `json:"name"`
	Home       string   `json:"home,omitempty"`
	State      string   `json:"state"`
	Reason     string   `json:"reason,omitempty"`
	Partitions []string `json:"partitions"`
}

// The states of a network's home.
const (
	Moving  = "moving"
	Opening = "opening"
	Running = "running"
	Failing = "failing"
)

func (c *Cluster) stateOf(row *store.Home) string {
	switch home := c.roster.Load().homeOf(row.ID); {
	case home == nil || home.Run != row.Server:
		return Moving
	case row.Open:
		return Running
	case row.Trouble != "":
		return Failing
	}
	return Opening
}

// IsFailing reports whether a network's home cannot recover it. It is false for a nil Cluster.
func (c *Cluster) IsFailing(name string) bool {
	if c == nil {
		return false
	}
	row := c.listing.Load().byName[name]
	return row != nil && c.stateOf(row) == Failing
}

// Name returns the cluster's, or "" for a nil one.
func (c *Cluster) Name() string {
	if c == nil {
		return ""
	}
	return c.config.Name
}

// Status asks the store and the brokers, but does without what they do not say in time.
func (c *Cluster) Status(ctx context.Context) Status {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	c.Refresh(ctx)
	list, roster := c.listing.Load(), c.roster.Load()
	s := Status{Name: c.config.Name, ID: c.config.ID, Self: c.self.Address, Servers: []Server{}, Networks: make([]Network, len(list.all)), Warnings: []string{}}
	for _, other := range roster.Servers {
		s.Servers = append(s.Servers, Server{other.Address, time.UnixMilli(other.Started).UTC().Format(event.DateLayout)})
		if warning := c.disagreement(other); warning != "" {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	var asking errgroup.Group
	asking.SetLimit(8)
	for i, listed := range list.all {
		row, n := list.byName[listed.Name], &s.Networks[i]
		if n.Name, n.State = row.Name, c.stateOf(row); n.State == Failing {
			n.Reason = row.Trouble
		}
		if home := roster.homeOf(row.ID); home != nil {
			n.Home = home.Address
		}
		asking.Go(func() error {
			n.Partitions, _ = partition.Owners(ctx, c.config.partitions(*row)) // An owner that is not known is "".
			return nil
		})
	}
	_ = asking.Wait() // None fails.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.apart != "" {
		s.Warnings = append(s.Warnings, "this server cannot reach the cluster's group, so what it shows may be out of date: "+c.apart)
	}
	return s
}

// disagreement returns what is wrong between this server and another, or "".
func (c *Cluster) disagreement(other server) string {
	switch {
	case other.Run == c.self.Run:
	case other.Address == c.self.Address:
		return fmt.Sprintf("two servers have the address %s; give each its own --advertise", other.Address)
	case other.Settings != c.self.Settings:
		return fmt.Sprintf("the servers %s and %s differ in their topics or in --adapters, so what a network reads and writes depends on its home",
			c.self.Address, other.Address)
	}
	return ""
}
