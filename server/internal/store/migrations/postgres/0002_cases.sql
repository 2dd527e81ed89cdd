-- desk.go explains the tables. Keep this in step with ../sqlite.

-- +goose Up
CREATE TABLE desks (
    network   bigint NOT NULL PRIMARY KEY,
    secret    bytea  NOT NULL,
    cursor    bigint NOT NULL DEFAULT 0,
    entry     bigint NOT NULL DEFAULT 0,
    held_from bigint NOT NULL DEFAULT 0,
    last_case bigint NOT NULL DEFAULT 0,
    missed    bigint NOT NULL DEFAULT 0,
    keyless   bigint NOT NULL DEFAULT 0
);

CREATE TABLE cases (
    network   bigint NOT NULL,
    number    bigint NOT NULL,
    subject   bytea  NOT NULL,
    label     bytea  NOT NULL,
    state     text   NOT NULL,
    owner     bytea  NOT NULL,
    version   bigint NOT NULL,
    opened    bigint NOT NULL,
    closed    bigint NOT NULL,
    detected  bigint NOT NULL,
    alerts    bigint NOT NULL,
    patterns  bytea  NOT NULL,
    certainty float8 NOT NULL,
    amount    float8 NOT NULL,
    country   bytea  NOT NULL,
    exhibits  bigint NOT NULL,
    copied    bigint NOT NULL,
    PRIMARY KEY (network, number)
);
CREATE INDEX cases_by_subject ON cases (network, subject);
CREATE INDEX cases_by_state ON cases (network, state, closed);

CREATE TABLE case_detections (
    network   bigint NOT NULL,
    number    bigint NOT NULL,
    cursor    bigint NOT NULL,
    pattern   bytea  NOT NULL,
    occurred  bigint NOT NULL,
    certainty float8 NOT NULL,
    band      bigint NOT NULL,
    added     float8 NOT NULL,
    body      bytea  NOT NULL,
    PRIMARY KEY (network, number, cursor)
);

CREATE TABLE case_exhibits (
    network  bigint NOT NULL,
    number   bigint NOT NULL,
    place    bigint NOT NULL,
    occurred bigint NOT NULL,
    id       bytea  NOT NULL,
    amount   float8,
    country  bytea  NOT NULL,
    terminal bytea  NOT NULL,
    expiry   bigint,
    details  bytea  NOT NULL,
    patterns bytea,
    PRIMARY KEY (network, number, place)
);
CREATE INDEX case_exhibits_by_terminal ON case_exhibits (network, terminal, number) WHERE patterns IS NOT NULL;

CREATE TABLE case_acts (
    network bigint NOT NULL,
    number  bigint NOT NULL,
    ordinal bigint NOT NULL,
    acted   bigint NOT NULL,
    actor   bytea  NOT NULL,
    act     text   NOT NULL,
    note    bytea  NOT NULL,
    token   bytea  NOT NULL,
    PRIMARY KEY (network, number, ordinal)
);

CREATE TABLE case_verdicts (
    network bigint NOT NULL,
    token   bytea  NOT NULL,
    number  bigint NOT NULL,
    version bigint NOT NULL,
    body    bytea  NOT NULL,
    PRIMARY KEY (network, token)
);

CREATE TABLE case_totals (
    network  bigint NOT NULL,
    hour     bigint NOT NULL,
    country  bytea  NOT NULL,
    events   bigint NOT NULL,
    amount   float8 NOT NULL,
    received bigint NOT NULL,
    PRIMARY KEY (network, hour, country)
);
