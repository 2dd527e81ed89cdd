package main

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/server"
)

func newTokenCommand() *cobra.Command {
	var tokens server.Tokens
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke a server's tokens",
		Long: `Create, list and revoke a server's tokens. The server may be running, and follows within a second.
Give the --data or --postgres that it has, or set PORTENT_DATA or PORTENT_POSTGRES.`,
		Example: `  portent token create till-7 --role producer
  portent token list
  portent token revoke till-7`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError(errors.New("name a command: create, list or revoke"))
		},
	}
	addStoreFlags(cmd.PersistentFlags(), &tokens.Data, &tokens.Postgres)
	add := func(use, short string, args cobra.PositionalArgs, do func(*cobra.Command, []string) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			if err := readVariables(cmd.Flags(), "data", "postgres"); err != nil {
				return usageError(err)
			}
			return serverError(do(cmd, args))
		}}
		cmd.AddCommand(sub)
		return sub
	}

	var role string
	create := add("create NAME --role ROLE", "Make a token and print it", oneTokenName, func(cmd *cobra.Command, args []string) error {
		return createToken(cmd, tokens, args[0], role)
	})
	create.Flags().StringVar(&role, "role", "", "the token's `role`: producer, viewer, operator or admin")
	add("list", "List the tokens' names and roles", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return listTokens(cmd, tokens) })
	add("revoke NAME", "Delete a token and end its streams", oneTokenName, func(cmd *cobra.Command, args []string) error {
		return tokens.Revoke(cmd.Context(), args[0])
	})
	return cmd
}

func oneTokenName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s needs the name of one token", cmd.Name())
	}
	return nil
}

func createToken(cmd *cobra.Command, tokens server.Tokens, name, role string) error {
	if role == "" {
		return usageError(errors.New("create needs --role: producer, viewer, operator or admin"))
	}
	tokens.OnNewFolder = func() {
		fmt.Fprintf(cmd.ErrOrStderr(), "Made a new data folder, %s. If a server is to take this token, it must have that --data.\n", tokens.Data)
	}
	text, err := tokens.Create(cmd.Context(), name, role)
	if err != nil {
		return err
	}
	place := tokens.Data
	if tokens.Postgres != "" {
		place = "PostgreSQL"
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Made the %s token %s in %s. It cannot be shown again.\n", role, name, place)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

func listTokens(cmd *cobra.Command, tokens server.Tokens) error {
	list, err := tokens.List(cmd.Context())
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tCREATED")
	for _, t := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.Name, t.Role, t.Created.UTC().Format(time.RFC3339))
	}
	return table.Flush()
}
