-- graph.go explains the tables. Keep this in step with ../sqlite.

-- +goose Up
CREATE TABLE graphs (
    network  bigint NOT NULL,
    key      bytea  NOT NULL,
    cursor   bigint NOT NULL,
    earliest bigint NOT NULL,
    latest   bigint NOT NULL,
    horizon  bigint NOT NULL,
    PRIMARY KEY (network, key)
);

CREATE TABLE graph_blocks (
    network bigint NOT NULL,
    key     bytea  NOT NULL,
    number  bigint NOT NULL,
    base    bigint NOT NULL,
    began   bigint NOT NULL,
    body    bytea  NOT NULL,
    PRIMARY KEY (network, key, number)
);
CREATE INDEX graph_blocks_by_time ON graph_blocks (network, key, began, number);

CREATE TABLE graph_values (
    network  bigint NOT NULL,
    key      bytea  NOT NULL,
    occurred bigint NOT NULL,
    cursor   bigint NOT NULL,
    body     bytea  NOT NULL,
    PRIMARY KEY (network, key, occurred, cursor)
);
