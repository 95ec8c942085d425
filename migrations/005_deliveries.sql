-- +goose Up

CREATE TABLE endpoints (
    id               uuid PRIMARY KEY,
    tenant_id        uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    live             boolean NOT NULL,
    url              text NOT NULL,
    event_types      jsonb NOT NULL, -- empty for every type that need not be asked for
    retry_delays     jsonb NOT NULL, -- seconds
    secret           bytea NOT NULL, -- sealed
    old_secret       bytea,          -- signs too, until old_secret_until
    old_secret_until timestamptz,
    paused           boolean NOT NULL,
    created_at       timestamptz NOT NULL,
    deleted_at       timestamptz,
    -- Its health since the last success. Enough strikes open the breaker.
    failures         integer NOT NULL DEFAULT 0,
    strikes          integer NOT NULL DEFAULT 0,
    last_failure     text NOT NULL DEFAULT '',
    failing_since    timestamptz,
    probe_at         timestamptz
);
CREATE INDEX endpoints_by_tenant ON endpoints (tenant_id, live);

-- The deliveries of one payment to one endpoint form a line, in the order of their ids. Only its head has a due_at.
CREATE TABLE deliveries (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id    uuid NOT NULL,
    endpoint_id  uuid NOT NULL,
    event_id     uuid NOT NULL,
    payment_id   uuid,
    created_at   timestamptz NOT NULL,
    due_at       timestamptz,
    -- When the next try falls on the retry schedule. A try made sooner is extra, and does not use one up.
    -- Null if none may be made sooner.
    scheduled_at timestamptz,
    leased_until timestamptz, -- by the database's clock
    attempts     integer NOT NULL DEFAULT 0, -- requests made, ever
    tries        integer NOT NULL DEFAULT 0, -- steps of the schedule used since the last replay
    round        integer NOT NULL DEFAULT 0, -- replays
    live         boolean NOT NULL,
    again        boolean NOT NULL DEFAULT false, -- a retry or a replay, which gives way to first attempts
    supersedable boolean NOT NULL,
    lined_up     boolean NOT NULL DEFAULT false, -- others wait in its line
    state        text NOT NULL DEFAULT 'pending',
    event_type   text NOT NULL
) WITH (fillfactor = 70); -- room to take a lease without touching an index
CREATE INDEX deliveries_due ON deliveries (endpoint_id, again, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_by_payment ON deliveries (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX deliveries_of_notices ON deliveries (event_id) WHERE payment_id IS NULL;
CREATE INDEX deliveries_by_state ON deliveries (tenant_id, live, state, endpoint_id, created_at, id) WITH (deduplicate_items = off);

CREATE TABLE attempts (
    delivery_id  bigint NOT NULL,
    at           timestamptz NOT NULL,
    number       integer NOT NULL,
    milliseconds integer NOT NULL,
    status       integer NOT NULL, -- 0 if there was no answer
    failure      text NOT NULL,
    answer       text NOT NULL,    -- the start of the body, or what went wrong
    PRIMARY KEY (delivery_id, number)
);

-- A suspended tenant's callbacks are still stored, and its deliveries wait.
CREATE TABLE suspensions (
    tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    since     timestamptz NOT NULL,
    reason    text NOT NULL
);
