-- The package comment explains the tables. Keep this in step with ../sqlite.

-- +goose Up
CREATE TABLE store (
    folder   bytea,
    last_act bigint NOT NULL
);
INSERT INTO store (last_act) VALUES (0);

CREATE TABLE networks (
    network      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key          bytea  NOT NULL UNIQUE,
    entry        bigint NOT NULL DEFAULT 0,
    partial      bigint NOT NULL DEFAULT 0,
    last_derived bigint NOT NULL DEFAULT 0,
    last_pruned  bigint NOT NULL DEFAULT 0,
    last_refusal bigint NOT NULL DEFAULT 0,
    last_message bigint NOT NULL DEFAULT 0
);

CREATE TABLE derived (
    network  bigint NOT NULL,
    cursor   bigint NOT NULL,
    type     bytea  NOT NULL,
    occurred bigint NOT NULL,
    received bigint NOT NULL,
    body     bytea  NOT NULL,
    PRIMARY KEY (network, cursor)
);

CREATE TABLE spans (
    network      bigint NOT NULL,
    level        bigint NOT NULL,
    block        bigint NOT NULL,
    key          bytea  NOT NULL,
    first_cursor bigint NOT NULL,
    last_cursor  bigint NOT NULL,
    earliest     bigint NOT NULL,
    latest       bigint NOT NULL,
    PRIMARY KEY (network, level, block, key)
);

CREATE TABLE refusals (
    network  bigint NOT NULL,
    cursor   bigint NOT NULL,
    received bigint NOT NULL,
    source   bytea  NOT NULL,
    entry    bigint NOT NULL,
    line     bigint NOT NULL,
    kind     bytea  NOT NULL,
    reason   bytea  NOT NULL,
    record   bytea  NOT NULL,
    PRIMARY KEY (network, cursor)
);

CREATE TABLE receipts (
    network  bigint NOT NULL,
    key      bytea  NOT NULL,
    received bigint NOT NULL,
    answer   bytea  NOT NULL,
    PRIMARY KEY (network, key)
);
CREATE INDEX receipts_by_age ON receipts (network, received);

CREATE TABLE versions (
    network bigint NOT NULL,
    number  bigint NOT NULL,
    saved   bigint NOT NULL,
    author  bytea  NOT NULL,
    comment bytea  NOT NULL,
    source  bytea  NOT NULL,
    PRIMARY KEY (network, number)
);

CREATE TABLE consumers (
    network bigint NOT NULL,
    key     bytea  NOT NULL,
    name    bytea  NOT NULL,
    waiting bigint NOT NULL,
    PRIMARY KEY (network, key)
);

CREATE TABLE messages (
    network bigint NOT NULL,
    key     bytea  NOT NULL,
    cursor  bigint NOT NULL,
    payload bytea  NOT NULL,
    PRIMARY KEY (network, key, cursor)
);

CREATE TABLE audit (
    cursor  bigint PRIMARY KEY,
    acted   bigint NOT NULL,
    actor   bytea  NOT NULL,
    action  bytea  NOT NULL,
    key     bytea  NOT NULL,
    network bytea  NOT NULL,
    detail  bytea  NOT NULL
);
CREATE INDEX audit_by_network ON audit (key, cursor);

CREATE TABLE tokens (
    key     bytea  NOT NULL PRIMARY KEY,
    name    bytea  NOT NULL,
    role    bytea  NOT NULL,
    hash    bytea  NOT NULL,
    created bigint NOT NULL
);

CREATE TABLE documents (
    sort bytea NOT NULL,
    key  bytea NOT NULL,
    name bytea NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (sort, key)
);
