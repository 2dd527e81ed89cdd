-- homes.go, archive.go and given.go explain the tables. Only a cluster uses them, so SQLite has none.

-- +goose Up
CREATE TABLE homes (
    id         text        PRIMARY KEY,
    name       bytea       NOT NULL,
    stage      text        NOT NULL DEFAULT 'draft',
    staged     timestamptz NOT NULL DEFAULT now(),
    partitions integer     NOT NULL,
    from_file  boolean     NOT NULL,
    tenure     bigint      NOT NULL DEFAULT 0,
    server     text        NOT NULL DEFAULT '',
    open       boolean     NOT NULL DEFAULT false,
    trouble    bytea       NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX homes_by_name ON homes (name) WHERE stage = 'live';

CREATE TABLE archive (
    id       text   NOT NULL,
    kind     text   NOT NULL,
    position bigint NOT NULL,
    part     bigint NOT NULL,
    writing  bigint NOT NULL,
    size     bigint NOT NULL,
    written  bigint NOT NULL,
    head     bytea  NOT NULL,
    PRIMARY KEY (id, kind, position, part)
);

CREATE TABLE chunks (
    id      text        NOT NULL,
    writing bigint      NOT NULL,
    number  bigint      NOT NULL,
    made    timestamptz NOT NULL DEFAULT now(),
    body    bytea       NOT NULL,
    PRIMARY KEY (id, writing, number)
);
-- A network waits for its parts to be written, and compressing them takes longer than that.
ALTER TABLE chunks ALTER body SET STORAGE EXTERNAL;

CREATE TABLE given (
    network bytea     NOT NULL,
    item    bytea     NOT NULL,
    stamp   bigserial NOT NULL,
    body    bytea     NOT NULL,
    PRIMARY KEY (network, item)
);
