package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/tablefile"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
)

// fillTables reads every file before it changes any table.
func (s *service) fillTables(ctx context.Context, networks *live.Registry) error {
	type filling struct {
		network *live.Network
		rows    tablefile.Result
	}
	var fillings []filling
	for _, name := range slices.Sorted(maps.Keys(s.Tables)) {
		n, t, err := findTable(networks, name)
		if err == nil && slices.ContainsFunc(fillings, func(f filling) bool { return f.network == n && f.rows.Table == t.Name }) {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return configError{fmt.Errorf("table %q: %w", name, err)}
		}
		rows, err := tablefile.Open(t.Table, s.Tables[name])
		if errors.Is(err, fs.ErrNotExist) {
			return configError{err}
		} else if err != nil {
			return err
		}
		fillings = append(fillings, filling{n, rows})
	}
	for _, f := range fillings {
		for _, warning := range f.rows.Warnings {
			s.Log.Warn("doubt about a table's file", "network", f.network.Name(), "table", f.rows.Table, "warning", warning)
		}
		edit := live.TableEdit{Change: f.rows.Change, Author: access.Server, Comment: "given at the start", FromFile: true}
		if _, err := f.network.ChangeTable(ctx, edit); err != nil {
			return fmt.Errorf("table %q: %w", f.rows.Table, err)
		}
	}
	return nil
}

// findTable takes NETWORK/TABLE, or the name of a table that only one network has.
func findTable(networks *live.Registry, name string) (*live.Network, live.Table, error) {
	candidates := networks.List()
	if network, table, qualified := strings.Cut(name, "/"); qualified {
		n, err := networks.Get(network)
		if err != nil {
			return nil, live.Table{}, err
		}
		candidates, name = []*live.Network{n}, table
	}
	if len(candidates) != 1 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(n *live.Network) bool {
			_, err := n.Table(name)
			return err != nil
		})
	}
	switch len(candidates) {
	case 0:
		return nil, live.Table{}, errors.New("no network has a table of that name")
	case 1:
		t, err := candidates[0].Table(name)
		return candidates[0], t, err
	}
	return nil, live.Table{}, fmt.Errorf("several networks have it; name one, as in %s/%s", candidates[0].Name(), name)
}
