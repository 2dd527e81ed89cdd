//go:build unix

package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
)

// fleet is the servers of one cluster that are meant to be running.
type fleet struct {
	*rig
	flags   []string
	servers []server
}

func (r *rig) fleet(count int, flags ...string) *fleet {
	r.Helper()
	f := &fleet{rig: r, flags: flags}
	f.add(count)
	f.settle()
	return f
}

// add starts its servers all at once.
func (f *fleet) add(count int) {
	f.Helper()
	for range count {
		f.servers = append(f.servers, f.launch(f.flags...))
	}
	for _, s := range f.servers {
		if !s.Reaches(s.Ready) {
			f.Fatal("a server did not start")
		}
		for _, flag := range f.flags {
			if token, given := strings.CutPrefix(flag, "--token="); given {
				s.Token = token
			}
		}
	}
}

func (f *fleet) drop(s server) server {
	f.servers = slices.DeleteFunc(f.servers, func(other server) bool { return other == s })
	return s
}

func (f *fleet) stop() {
	f.Helper()
	for _, s := range f.servers {
		s.signal(syscall.SIGTERM)
	}
	for _, s := range f.servers {
		f.same(0, s.Wait())
	}
	f.servers = nil
}

func (s server) signal(signal syscall.Signal) { s.r.must(syscall.Kill(s.ID(), signal)) }

type placing struct {
	Name, Home, State string
	Partitions        []string
}

// settle waits until every server sees just the fleet, with every network running and every server at work on it. It returns their homes.
func (f *fleet) settle() (homes map[string]server) {
	f.Helper()
	byAddress := map[string]server{}
	for _, s := range f.servers {
		byAddress[s.URL] = s
	}
	f.until(func() error {
		homes = map[string]server{}
		for _, s := range f.servers {
			var view struct {
				Servers  []struct{ Address string }
				Networks []placing
			}
			text, err := s.Call("GET", "/api/v1/cluster", nil)
			if err != nil {
				return err
			}
			f.must(json.Unmarshal(text, &view))
			sound := len(view.Servers) == len(f.servers)
			for _, n := range view.Networks {
				owners := slices.Compact(slices.Sorted(slices.Values(n.Partitions)))
				sound = sound && n.State == "running" && len(owners) == min(len(f.servers), len(n.Partitions))
				for _, address := range append(owners, n.Home) {
					sound = sound && byAddress[address].Server != nil
				}
				homes[n.Name] = byAddress[n.Home]
			}
			if !sound {
				return fmt.Errorf("with %d servers, %s sees %s", len(f.servers), s.URL, text)
			}
		}
		return nil
	})
	return homes
}

// besides returns another server than one.
func (f *fleet) besides(s server) server {
	return f.servers[slices.IndexFunc(f.servers, func(other server) bool { return other != s })]
}
