package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/store"
)

// Backup copies the data of a server, which may be running. Data and Postgres are those of its Config.
type Backup struct {
	Data, Postgres string
	// WithoutStore copies only the journals and snapshots. They fit any dump of the store that was
	// finished before, unless retention has since deleted a part of a journal that the dump lacks.
	WithoutStore bool
}

// To writes the backup to a new or empty folder, which a server can use as its data folder.
// A store in PostgreSQL is dumped into it, as store.dump, by the pg_dump on the PATH.
func (b Backup) To(ctx context.Context, path string) (err error) {
	data, err := folder.PeekExisting(b.Data)
	if err != nil {
		return err
	}
	if b.WithoutStore {
		return data.Backup(path, nil)
	}
	if _, err := os.Stat(data.StorePath()); b.Postgres == "" && (errors.Is(err, fs.ErrNotExist) || data.StoreKind() == folder.Postgres) {
		return fmt.Errorf("%s has no SQLite store; give the server's --postgres, or else --without-store", b.Data)
	}
	s, err := openStore(ctx, data, b.Postgres)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if b.Postgres == "" {
		return data.Backup(path, func(file string) error { return s.CopySQLite(ctx, file) })
	}
	if err := b.checkOwner(ctx, s, data); err != nil {
		return err
	}
	dump, err := dumpCommand(ctx, b.Postgres)
	if err != nil {
		return err
	}
	return data.BackupWithDump(path, func(file string) error { return runInto(dump, file) })
}

func (b Backup) checkOwner(ctx context.Context, s *store.Store, data *folder.Folder) error {
	owner, err := s.Owner(ctx)
	if err == nil && owner != data.ID {
		return fmt.Errorf("that database is not the store of the data folder %s", b.Data)
	}
	return err
}

// dumpCommand passes the password in the environment, since any user can read a process's arguments.
func dumpCommand(ctx context.Context, postgres string) (*exec.Cmd, error) {
	address, err := url.Parse(postgres)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		return nil, configError{errors.New("a backup needs --postgres in the form postgres://USER:PASSWORD@HOST:PORT/DATABASE")}
	}
	password, _ := address.User.Password()
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	if options := address.Query(); options.Has("password") {
		password = options.Get("password")
		options.Del("password")
		address.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	}
	cmd := exec.CommandContext(ctx, "pg_dump", "--format=custom", "--no-password", "--dbname="+address.String())
	if cmd.Err != nil {
		return nil, errors.New("pg_dump is not on the PATH; install PostgreSQL's client, or dump the database yourself and then use --without-store")
	}
	if password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	}
	return cmd, nil
}

// runInto writes a command's output to a new, private file.
func runInto(cmd *exec.Cmd, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var complaints strings.Builder
	cmd.Stdout, cmd.Stderr = file, &complaints
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd.Args[0], err, strings.TrimSpace(complaints.String()))
	}
	return errors.Join(err, file.Close())
}
