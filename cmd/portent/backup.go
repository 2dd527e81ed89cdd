package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/portent-cep/portent/server"
)

func newBackupCommand() *cobra.Command {
	var backup server.Backup
	cmd := &cobra.Command{
		Use:   "backup DEST",
		Short: "Copy a server's data to a new folder, while it runs",
		Long: `Copy a server's data to a new or empty folder. The server may be running.
Give the --data and --postgres that it has, or set PORTENT_DATA and PORTENT_POSTGRES.

To restore, serve from a copy of the backup. With PostgreSQL the backup holds store.dump,
made by pg_dump; load that into an empty database with pg_restore first.`,
		Example: `  portent backup --data /var/lib/portent /backups/monday`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("backup needs one folder to write to")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readVariables(cmd.Flags(), "data", "postgres"); err != nil {
				return usageError(err)
			}
			if err := backup.To(cmd.Context(), args[0]); err != nil {
				return serverError(err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Backed up %s to %s.\n", backup.Data, args[0])
			return nil
		},
	}
	addStoreFlags(cmd.Flags(), &backup.Data, &backup.Postgres)
	cmd.Flags().Lookup("postgres").Usage = "dump the store from PostgreSQL, at this `URL`"
	cmd.Flags().BoolVar(&backup.WithoutStore, "without-store", false, "leave the store out, because you have just dumped it yourself")
	return cmd
}
