package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// busyTimeout is how long a write waits for another process's.
	busyTimeout = 10 * time.Second
	// logLimit is the size past which the write-ahead log is emptied, and logPatience how long that waits for readers.
	logLimit    = 64 << 20
	logPatience = time.Second
	maxReaders  = 8
)

// sqliteEngine is only changed by whoever holds the one writing connection.
type sqliteEngine struct {
	path string
	// These are the constants' values, except in tests.
	logLimit    int64
	logPatience time.Duration
	// logStuckAt is the log's size when it last could not be emptied.
	logStuckAt int64
}

// OpenSQLite opens or creates a store in a file, and migrates it.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	s, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	return s, nil
}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	// SQLite keeps its log beside the file that a link leads to.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	writers, err := sqlitePool(path, 1, "synchronous(FULL)", "fullfsync(1)", "cache_size(-16384)",
		fmt.Sprintf("journal_size_limit(%d)", logLimit))
	if err != nil {
		return nil, err
	}
	readers, err := sqlitePool(path, maxReaders, "query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writers.Close())
	}
	engine := &sqliteEngine{path: path, logLimit: logLimit, logPatience: logPatience}
	s := &Store{readers: readers, writers: writers, engine: engine}
	if err = useLog(ctx, writers); err == nil {
		err = s.migrate(ctx, goose.DialectSQLite3, "sqlite")
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// createPrivate makes an empty file for its owner alone; SQLite gives its side files the same mode.
// It never opens a file that exists, since closing that would drop this process's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func sqlitePool(path string, size int, pragmas ...string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(fileURI(path, url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		// A container may have no folder for temporary files.
		"_pragma": append(pragmas, waitFor(busyTimeout), "temp_store(MEMORY)"),
	}))
	if err != nil {
		return nil, err
	}
	return pool(sql.OpenDB(connector), size), nil
}

func pool(db *sql.DB, size int) *sql.DB {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// fileURI escapes an absolute path. One that starts with a drive letter needs a slash before it.
func fileURI(path string, options url.Values) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
}

func waitFor(timeout time.Duration) string {
	return fmt.Sprintf("busy_timeout(%d)", timeout.Milliseconds())
}

// useLog sets what the file itself remembers. SQLite does not wait for another process that is doing the same.
func useLog(ctx context.Context, db *sql.DB) error {
	const pause = 10 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		_, err := db.ExecContext(ctx, `PRAGMA page_size = 16384; PRAGMA journal_mode = WAL`)
		if sqliteCode(err) != sqlite3.SQLITE_BUSY || waited >= busyTimeout {
			return err
		}
		time.Sleep(pause)
	}
}

// sqliteCode returns an error's primary result code.
func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

// insert spares SQLite from saving pages to undo one statement: any failure undoes the whole transaction.
func (*sqliteEngine) insert() string { return "INSERT OR FAIL" }

// parameter avoids numbers, which SQLite looks up one by one.
func (*sqliteEngine) parameter(int) string { return "?" }

func (*sqliteEngine) load(ctx context.Context, tx *transaction, rows batch) error {
	return tx.insert(ctx, rows)
}

func (*sqliteEngine) isFull(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_FULL }

// tidy bounds the log. SQLite starts it afresh only at a moment when no reader uses it, and busy readers
// may leave none. A reader that outlasts the wait, such as a backup, costs one wait each time the log grows by its limit.
func (e *sqliteEngine) tidy(ctx context.Context, conn *sql.Conn) {
	log, err := os.Stat(e.path + "-wal")
	if err != nil {
		return
	}
	if log.Size() < e.logStuckAt {
		e.logStuckAt = 0
	}
	if log.Size() <= e.logStuckAt+e.logLimit {
		return
	}
	// The write has been committed, so a failure here is not its failure; a later one tries again.
	ctx = context.WithoutCancel(ctx)
	_, _ = conn.ExecContext(ctx, "PRAGMA "+waitFor(e.logPatience)+"; PRAGMA wal_checkpoint(TRUNCATE)")
	_, _ = conn.ExecContext(ctx, "PRAGMA "+waitFor(busyTimeout))
	if log, err := os.Stat(e.path + "-wal"); err == nil {
		e.logStuckAt = log.Size()
	}
}
