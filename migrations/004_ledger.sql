-- +goose Up

-- These tables take thousands of rows a second, all written by package ledger under its tenant's lock. They have
-- no foreign keys, whose checks would cost more than the inserts. Indexes whose entries hardly ever repeat have
-- deduplicate_items off, or each full page would be searched for repeats before it is split.

CREATE TABLE payments (
    id             uuid PRIMARY KEY,
    tenant_id      uuid NOT NULL,
    connection_id  uuid NOT NULL,
    live           boolean NOT NULL,
    provider       text NOT NULL,
    kind           text NOT NULL,
    created_at     timestamptz NOT NULL,
    merged_into    uuid,
    status         text NOT NULL,
    sequence       integer NOT NULL,
    reason         text NOT NULL, -- unknown text is empty
    learned_from   text NOT NULL,
    verified_by    text NOT NULL,
    transaction_id text NOT NULL,
    receipt        text NOT NULL,
    reference      text NOT NULL, -- reference, amount and currency are as events show them
    amount         bigint,
    currency       text NOT NULL,
    fee            bigint,
    payer_phone    text COLLATE "C" NOT NULL,
    payer_name     text NOT NULL,
    paid_at        timestamptz,
    half           smallint NOT NULL, -- payment.Half
    hold           smallint NOT NULL, -- payment.Hold
    memory         json NOT NULL,     -- the registration, and what the rules remember between observations
    -- The rest is derived, for indexes and figures.
    reference_key  text COLLATE "C" NOT NULL,
    occurred_at    timestamptz NOT NULL,
    wake_at        timestamptz,
    callbacks      integer NOT NULL,
    repeated       boolean NOT NULL,
    late           boolean NOT NULL,
    unconfirmed    boolean NOT NULL
);
-- A list is read connection by connection, and merged. So one index serves both the whole list and the filter on a
-- connection that is seldom used, and a write pays for no second one.
CREATE INDEX payments_by_time ON payments (tenant_id, live, kind, connection_id, occurred_at, id) WITH (deduplicate_items = off) WHERE merged_into IS NULL;
-- A callback that proves a success writes to none of the next four. What they include lets two filters be combined
-- without reading the table.
CREATE INDEX payments_unusual ON payments (tenant_id, live, kind, occurred_at, id)
    INCLUDE (connection_id, status, repeated, late, callbacks)
    WHERE merged_into IS NULL AND (status <> 'succeeded' OR repeated OR late OR callbacks = 0);
CREATE INDEX payments_by_status ON payments (tenant_id, live, status, kind, connection_id, occurred_at, id)
    INCLUDE (amount, repeated, late) WHERE merged_into IS NULL AND status <> 'succeeded';
CREATE INDEX payments_unpaid_unusual ON payments (tenant_id, live, kind, occurred_at, id)
    INCLUDE (connection_id, status, repeated, late) WHERE merged_into IS NULL AND status <> 'succeeded' AND (repeated OR late);
CREATE INDEX payments_unconfirmed ON payments (tenant_id, live, kind, occurred_at, id)
    WHERE merged_into IS NULL AND status <> 'succeeded' AND unconfirmed;
CREATE INDEX payments_by_reference ON payments (reference_key, tenant_id) WITH (deduplicate_items = off) WHERE reference_key <> '';
CREATE INDEX payments_by_phone ON payments (payer_phone, tenant_id) WHERE payer_phone <> '';
CREATE INDEX payments_by_amount ON payments (amount, tenant_id, occurred_at) WITH (deduplicate_items = off);
CREATE INDEX payments_merged ON payments (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX payments_waking ON payments (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX payments_halves ON payments (connection_id, half, occurred_at) WHERE half <> 0;
CREATE INDEX payments_held ON payments (connection_id) WHERE hold <> 0;

-- Every id of every payment. The primary key is what decides that a callback is a duplicate.
CREATE TABLE payment_keys (
    tenant_id     uuid NOT NULL,
    key           text COLLATE "C" NOT NULL,
    connection_id uuid NOT NULL,
    payment_id    uuid NOT NULL,
    PRIMARY KEY (tenant_id, key, connection_id)
);
CREATE INDEX payment_keys_by_payment ON payment_keys (payment_id);

CREATE TABLE events (
    id         uuid PRIMARY KEY,
    -- Taken under the tenant's lock, so within a tenant it follows the order of commits and the feed skips nothing.
    position   bigint GENERATED ALWAYS AS IDENTITY,
    tenant_id  uuid NOT NULL,
    payment_id uuid,
    created_at timestamptz NOT NULL,
    live       boolean NOT NULL,
    type       text NOT NULL,
    body       bytea NOT NULL -- the exact bytes that are signed and sent
);
CREATE INDEX events_feed ON events (tenant_id, live, position) WITH (deduplicate_items = off);
CREATE INDEX events_feed_by_type ON events (tenant_id, live, type, position) WHERE type <> 'payment.succeeded';
CREATE INDEX events_other_than_success ON events (payment_id) WHERE type <> 'payment.succeeded';
CREATE UNIQUE INDEX events_one_success ON events (payment_id) WHERE type = 'payment.succeeded';

CREATE TABLE callbacks (
    connection_id uuid NOT NULL,
    id            uuid NOT NULL,
    tenant_id     uuid NOT NULL,
    payment_id    uuid,
    received_at   timestamptz NOT NULL,
    live          boolean NOT NULL,
    duplicate     boolean NOT NULL,
    state         text NOT NULL,
    reason        text NOT NULL,
    detail        text NOT NULL,
    type          text NOT NULL,
    status        text NOT NULL,
    verified_by   text NOT NULL,
    request       bytea NOT NULL, -- sealed: the route, the headers that matter and the body
    PRIMARY KEY (connection_id, id)
);
ALTER TABLE callbacks ALTER request SET STORAGE EXTERNAL; -- ciphertext does not compress
CREATE INDEX callbacks_by_payment ON callbacks (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX callbacks_unsettled ON callbacks (connection_id, state, id) WHERE state NOT IN ('applied', 'ignored');
CREATE INDEX callbacks_ignored ON callbacks (connection_id, id) WHERE state = 'ignored';

-- What an unplaced callback said, under each key whose registration would place it.
CREATE TABLE unplaced_observations (
    connection_id uuid NOT NULL,
    key           text COLLATE "C" NOT NULL,
    callback_id   uuid NOT NULL,
    observation   json NOT NULL,
    PRIMARY KEY (connection_id, key, callback_id)
);
CREATE INDEX unplaced_observations_by_callback ON unplaced_observations (callback_id);

-- A notice has no id, so a repeat is known by the digest of its body.
CREATE TABLE notices (
    connection_id uuid NOT NULL,
    digest        text COLLATE "C" NOT NULL,
    created_at    timestamptz NOT NULL,
    PRIMARY KEY (connection_id, digest)
);
