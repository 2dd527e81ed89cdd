-- desk.go explains the tables. Keep this in step with ../postgres.

-- +goose Up
CREATE TABLE desks (
    network   INTEGER NOT NULL PRIMARY KEY,
    secret    BLOB    NOT NULL,
    cursor    INTEGER NOT NULL DEFAULT 0,
    entry     INTEGER NOT NULL DEFAULT 0,
    held_from INTEGER NOT NULL DEFAULT 0,
    last_case INTEGER NOT NULL DEFAULT 0,
    missed    INTEGER NOT NULL DEFAULT 0,
    keyless   INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE cases (
    network   INTEGER NOT NULL,
    number    INTEGER NOT NULL,
    subject   BLOB    NOT NULL,
    label     BLOB    NOT NULL,
    state     TEXT    NOT NULL,
    owner     BLOB    NOT NULL,
    version   INTEGER NOT NULL,
    opened    INTEGER NOT NULL,
    closed    INTEGER NOT NULL,
    detected  INTEGER NOT NULL,
    alerts    INTEGER NOT NULL,
    patterns  BLOB    NOT NULL,
    certainty REAL    NOT NULL,
    amount    REAL    NOT NULL,
    country   BLOB    NOT NULL,
    exhibits  INTEGER NOT NULL,
    copied    INTEGER NOT NULL,
    PRIMARY KEY (network, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX cases_by_subject ON cases (network, subject);
CREATE INDEX cases_by_state ON cases (network, state, closed);

CREATE TABLE case_detections (
    network   INTEGER NOT NULL,
    number    INTEGER NOT NULL,
    cursor    INTEGER NOT NULL,
    pattern   BLOB    NOT NULL,
    occurred  INTEGER NOT NULL,
    certainty REAL    NOT NULL,
    band      INTEGER NOT NULL,
    added     REAL    NOT NULL,
    body      BLOB    NOT NULL,
    PRIMARY KEY (network, number, cursor)
) STRICT, WITHOUT ROWID;

CREATE TABLE case_exhibits (
    network  INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    place    INTEGER NOT NULL,
    occurred INTEGER NOT NULL,
    id       BLOB    NOT NULL,
    amount   REAL,
    country  BLOB    NOT NULL,
    terminal BLOB    NOT NULL,
    expiry   INTEGER,
    details  BLOB    NOT NULL,
    patterns BLOB,
    PRIMARY KEY (network, number, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX case_exhibits_by_terminal ON case_exhibits (network, terminal, number) WHERE patterns IS NOT NULL;

CREATE TABLE case_acts (
    network INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    ordinal INTEGER NOT NULL,
    acted   INTEGER NOT NULL,
    actor   BLOB    NOT NULL,
    act     TEXT    NOT NULL,
    note    BLOB    NOT NULL,
    token   BLOB    NOT NULL,
    PRIMARY KEY (network, number, ordinal)
) STRICT;

CREATE TABLE case_verdicts (
    network INTEGER NOT NULL,
    token   BLOB    NOT NULL,
    number  INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body    BLOB    NOT NULL,
    PRIMARY KEY (network, token)
) STRICT;

CREATE TABLE case_totals (
    network  INTEGER NOT NULL,
    hour     INTEGER NOT NULL,
    country  BLOB    NOT NULL,
    events   INTEGER NOT NULL,
    amount   REAL    NOT NULL,
    received INTEGER NOT NULL,
    PRIMARY KEY (network, hour, country)
) STRICT, WITHOUT ROWID;

-- Without figures SQLite takes a network's rows for few, and reads them all to find one. These are those of a busy desk.
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES
    ('cases', 'cases', '1000000 1000000 1'),
    ('cases', 'cases_by_subject', '1000000 1000000 2'),
    ('cases', 'cases_by_state', '1000000 1000000 5000 2'),
    ('case_detections', 'case_detections', '2000000 2000000 2 1'),
    ('case_exhibits', 'case_exhibits', '10000000 10000000 10 1'),
    ('case_exhibits', 'case_exhibits_by_terminal', '3000000 3000000 30 2');
ANALYZE sqlite_schema;
