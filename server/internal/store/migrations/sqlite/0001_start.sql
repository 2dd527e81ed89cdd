-- The package comment explains the tables. Keep this in step with ../postgres.

-- +goose Up
CREATE TABLE store (
    folder   BLOB,
    last_act INTEGER NOT NULL
) STRICT;
INSERT INTO store (last_act) VALUES (0);

CREATE TABLE networks (
    network      INTEGER PRIMARY KEY AUTOINCREMENT,
    key          BLOB    NOT NULL UNIQUE,
    entry        INTEGER NOT NULL DEFAULT 0,
    partial      INTEGER NOT NULL DEFAULT 0,
    last_derived INTEGER NOT NULL DEFAULT 0,
    last_pruned  INTEGER NOT NULL DEFAULT 0,
    last_refusal INTEGER NOT NULL DEFAULT 0,
    last_message INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE derived (
    network  INTEGER NOT NULL,
    cursor   INTEGER NOT NULL,
    type     BLOB    NOT NULL,
    occurred INTEGER NOT NULL,
    received INTEGER NOT NULL,
    body     BLOB    NOT NULL,
    PRIMARY KEY (network, cursor)
) STRICT, WITHOUT ROWID;

CREATE TABLE spans (
    network      INTEGER NOT NULL,
    level        INTEGER NOT NULL,
    block        INTEGER NOT NULL,
    key          BLOB    NOT NULL,
    first_cursor INTEGER NOT NULL,
    last_cursor  INTEGER NOT NULL,
    earliest     INTEGER NOT NULL,
    latest       INTEGER NOT NULL,
    PRIMARY KEY (network, level, block, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE refusals (
    network  INTEGER NOT NULL,
    cursor   INTEGER NOT NULL,
    received INTEGER NOT NULL,
    source   BLOB    NOT NULL,
    entry    INTEGER NOT NULL,
    line     INTEGER NOT NULL,
    kind     BLOB    NOT NULL,
    reason   BLOB    NOT NULL,
    record   BLOB    NOT NULL,
    PRIMARY KEY (network, cursor)
) STRICT;

CREATE TABLE receipts (
    network  INTEGER NOT NULL,
    key      BLOB    NOT NULL,
    received INTEGER NOT NULL,
    answer   BLOB    NOT NULL,
    PRIMARY KEY (network, key)
) STRICT;
CREATE INDEX receipts_by_age ON receipts (network, received);

CREATE TABLE versions (
    network INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    saved   INTEGER NOT NULL,
    author  BLOB    NOT NULL,
    comment BLOB    NOT NULL,
    source  BLOB    NOT NULL,
    PRIMARY KEY (network, number)
) STRICT;

CREATE TABLE consumers (
    network INTEGER NOT NULL,
    key     BLOB    NOT NULL,
    name    BLOB    NOT NULL,
    waiting INTEGER NOT NULL,
    PRIMARY KEY (network, key)
) STRICT;

CREATE TABLE messages (
    network INTEGER NOT NULL,
    key     BLOB    NOT NULL,
    cursor  INTEGER NOT NULL,
    payload BLOB    NOT NULL,
    PRIMARY KEY (network, key, cursor)
) STRICT;

CREATE TABLE audit (
    cursor  INTEGER PRIMARY KEY,
    acted   INTEGER NOT NULL,
    actor   BLOB    NOT NULL,
    action  BLOB    NOT NULL,
    key     BLOB    NOT NULL,
    network BLOB    NOT NULL,
    detail  BLOB    NOT NULL
) STRICT;
CREATE INDEX audit_by_network ON audit (key, cursor);

CREATE TABLE tokens (
    key     BLOB    NOT NULL PRIMARY KEY,
    name    BLOB    NOT NULL,
    role    BLOB    NOT NULL,
    hash    BLOB    NOT NULL,
    created INTEGER NOT NULL
) STRICT;

CREATE TABLE documents (
    sort BLOB NOT NULL,
    key  BLOB NOT NULL,
    name BLOB NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (sort, key)
) STRICT;
