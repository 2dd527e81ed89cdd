package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	connectTimeout     = 10 * time.Second
	maxPostgresWriters = 8
)

// errBadURL quotes nothing: in a malformed URL there is no telling where the password is.
var errBadURL = errors.New("the PostgreSQL URL is not valid, or names a file that cannot be read; " +
	"write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? or % in the password as %40 %2F %3F or %25")

type postgresEngine struct{}

// OpenPostgres connects and migrates. Its errors never hold the URL's password.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || isAmbiguous(url) {
		return nil, errBadURL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "portent"
	}
	s := &Store{
		readers: pool(stdlib.OpenDB(*config), maxReaders),
		writers: pool(stdlib.OpenDB(*config, stdlib.OptionAfterConnect(prepareWriter)), maxPostgresWriters),
		engine:  postgresEngine{},
	}
	if err = s.writers.PingContext(ctx); err == nil {
		err = s.migrate(ctx, goose.DialectPostgres, "postgres")
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in PostgreSQL: %w", errors.Join(err, s.Close()))
	}
	return s, nil
}

// isAmbiguous spots a password with a bare @ or /. Its rest would be taken for the host or the database, which errors name.
func isAmbiguous(url string) bool {
	_, address, _ := strings.Cut(url, "://")
	address, _, _ = strings.Cut(address, "?")
	return strings.ContainsAny(address[:max(strings.LastIndex(address, "@"), 0)], "@/")
}

// prepareWriter makes commits durable whatever the database's default, since the journal is pruned on their word.
// It also has the server end the transaction of a client that vanished, whose locks would stop the next.
func prepareWriter(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
		SET idle_in_transaction_session_timeout = '1min'`)
	return err
}

// numbered spells a parameter in the way that both databases read.
func numbered(n int) string { return "$" + strconv.Itoa(n) }

func (postgresEngine) insert() string { return "INSERT" }

func (postgresEngine) parameter(n int) string { return numbered(n) }

func (postgresEngine) load(ctx context.Context, tx *transaction, rows batch) error {
	var values []any
	source := pgx.CopyFromSlice(rows.count, func(i int) ([]any, error) {
		values = rows.row(values[:0], i)
		return values, nil
	})
	return tx.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{rows.table}, rows.columns, source)
		return err
	})
}

func (postgresEngine) tidy(context.Context, *sql.Conn) {}

func (postgresEngine) isFull(err error) bool {
	const diskFull = "53100"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == diskFull
}
