package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
)

// filling is the rows of a table's file.
type filling struct {
	network string
	rows    tablefile.Result
}

// fillTables reads every file before it changes any table.
func (s *service) fillTables(ctx context.Context, networks *live.Registry) error {
	rules := map[string]*live.Rules{}
	for _, n := range networks.List() {
		rules[n.Name()] = n.Rules()
	}
	fillings, err := s.readTables(rules)
	if err != nil {
		return err
	}
	for _, f := range fillings {
		n, err := networks.Get(f.network)
		if err == nil {
			_, err = n.ChangeTable(ctx, live.TableEdit{Change: f.rows.Change, Author: access.Server, Comment: "given at the start", FromFile: true})
		}
		if err != nil {
			return fmt.Errorf("table %q: %w", f.rows.Table, err)
		}
	}
	return nil
}

// readTables takes the rules by their networks' names.
func (s *service) readTables(rules map[string]*live.Rules) (fillings []filling, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s.Tables)) {
		network, t, err := findTable(rules, name)
		if err == nil && slices.ContainsFunc(fillings, func(f filling) bool { return f.network == network && f.rows.Table == t.Name }) {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return nil, configError{fmt.Errorf("table %q: %w", name, err)}
		}
		rows, err := tablefile.Open(t.Table, s.Tables[name])
		if errors.Is(err, fs.ErrNotExist) {
			return nil, configError{err}
		} else if err != nil {
			return nil, err
		}
		for _, warning := range rows.Warnings {
			s.Log.Warn("doubt about a table's file", "network", network, "table", rows.Table, "warning", warning)
		}
		fillings = append(fillings, filling{network, rows})
	}
	return fillings, nil
}

// findTable takes NETWORK/TABLE, or the name of a table that only one network has.
func findTable(rules map[string]*live.Rules, name string) (network string, _ *table.Contents, _ error) {
	candidates := slices.Sorted(maps.Keys(rules))
	if network, table, qualified := strings.Cut(name, "/"); qualified {
		if rules[network] == nil {
			return "", nil, live.ErrNotFound
		}
		candidates, name = []string{network}, table
	}
	find := func(network string) (*table.Contents, error) {
		tables, _ := (*table.Set)(nil).For(rules[network].Model().Tables)
		return tables.Find(name)
	}
	if len(candidates) != 1 {
		candidates = slices.DeleteFunc(candidates, func(network string) bool {
			_, err := find(network)
			return err != nil
		})
	}
	switch len(candidates) {
	case 0:
		return "", nil, errors.New("no network has a table of that name")
	case 1:
		t, err := find(candidates[0])
		return candidates[0], t, err
	}
	return "", nil, fmt.Errorf("several networks have it; name one, as in %s/%s", candidates[0], name)
}
