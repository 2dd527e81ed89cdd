package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
)

// tableFlag is --table, for the commands that run a network on files.
type tableFlag struct {
	cmd   *cobra.Command
	given []string
}

func (f *tableFlag) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringArrayVar(&f.given, "table", nil, "fill a table from CSV or JSON, as `NAME=FILE`; can be repeated")
}

// load returns the network's tables, with the rows of the files in place of those that it lists.
func (f *tableFlag) load(network *epn.Network) (*epn.Tables, error) {
	paths, err := tablePaths(f.given)
	if err != nil {
		return nil, usageError(err)
	}
	tables := (*table.Set)(network.Tables())
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		contents, err := tables.Find(name)
		if err != nil {
			return nil, usageError(fmt.Errorf("--table: %w", err))
		}
		rows, err := tablefile.Open(contents.Table, paths[name])
		if errors.Is(err, fs.ErrNotExist) {
			return nil, usageError(err)
		} else if err != nil {
			return nil, tableError(f.cmd, err)
		}
		for _, warning := range rows.Warnings {
			fmt.Fprintln(f.cmd.ErrOrStderr(), "warning:", warning)
		}
		if tables, err = tables.Apply(rows.Change); err != nil {
			return nil, fmt.Errorf("%s: %w", paths[name], err)
		}
	}
	return (*epn.Tables)(tables), nil
}

// tablePaths takes the values of --table apart.
func tablePaths(given []string) (map[string]string, error) {
	paths := map[string]string{}
	for _, text := range given {
		switch name, path, _ := strings.Cut(text, "="); {
		case name == "" || path == "":
			return nil, fmt.Errorf("--table takes a table's name and a file, as Sensors=sensors.csv, not %q", text)
		case paths[name] != "":
			return nil, fmt.Errorf("--table gives %q twice", name)
		default:
			paths[name] = path
		}
	}
	return paths, nil
}

// tableError prints a file's faults as a compiler would, and passes other errors on.
func tableError(cmd *cobra.Command, err error) error {
	if faulty, ok := errors.AsType[*tablefile.FaultyError](err); ok {
		fmt.Fprintln(cmd.ErrOrStderr(), faulty)
		return errReported
	}
	return err
}
