package main

import (
	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/epn"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a network, for editors",
		Long: `Print the JSON Schema of a network. With it an editor completes fields, shows their
documentation and marks wrong values. Save it beside your rules and name it in each:

  {"$schema": "./epn.schema.json", "epn": {…}}`,
		Example: "  portent schema > epn.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(epn.Schema(kinds()...))
			return err
		},
	}
}
