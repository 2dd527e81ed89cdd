-- graph.go explains the tables. Keep this in step with ../postgres.

-- +goose Up
CREATE TABLE graphs (
    network  INTEGER NOT NULL,
    key      BLOB    NOT NULL,
    cursor   INTEGER NOT NULL,
    earliest INTEGER NOT NULL,
    latest   INTEGER NOT NULL,
    horizon  INTEGER NOT NULL,
    PRIMARY KEY (network, key)
) STRICT;

CREATE TABLE graph_blocks (
    network INTEGER NOT NULL,
    key     BLOB    NOT NULL,
    number  INTEGER NOT NULL,
    base    INTEGER NOT NULL,
    began   INTEGER NOT NULL,
    body    BLOB    NOT NULL,
    PRIMARY KEY (network, key, number)
) STRICT;
CREATE INDEX graph_blocks_by_time ON graph_blocks (network, key, began, number);

CREATE TABLE graph_values (
    network  INTEGER NOT NULL,
    key      BLOB    NOT NULL,
    occurred INTEGER NOT NULL,
    cursor   INTEGER NOT NULL,
    body     BLOB    NOT NULL,
    PRIMARY KEY (network, key, occurred, cursor)
) STRICT;
