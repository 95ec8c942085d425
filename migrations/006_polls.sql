-- +goose Up

-- A payment that is to be looked up.
CREATE TABLE polls (
    payment_id    uuid PRIMARY KEY,
    connection_id uuid NOT NULL,
    since         timestamptz NOT NULL, -- the schedule counts from here
    due_at        timestamptz,          -- null once the schedule has run out: the daily run then asks
    prompted      boolean NOT NULL,     -- by a hint or a person, so it goes before those on the schedule
    prompts       integer NOT NULL,     -- counts prompts, so that one made during a look-up is not lost
    claimed       boolean NOT NULL DEFAULT false, -- a hint said that it was paid, so no failure ends its schedule
    deferred      boolean NOT NULL DEFAULT false, -- its answer comes by callback, so hints do not prompt it
    leased_until  timestamptz           -- by the database's clock
) WITH (fillfactor = 70);
CREATE INDEX polls_due ON polls (connection_id, prompted, due_at);
CREATE INDEX polls_by_time ON polls (due_at) WHERE due_at IS NOT NULL;

-- What every process shares of one connection's API: its pace and its token.
CREATE TABLE provider_sessions (
    connection_id    uuid PRIMARY KEY REFERENCES connections ON DELETE CASCADE,
    next_call_at     timestamptz NOT NULL DEFAULT '-infinity', -- by the database's clock
    token            bytea,                                    -- sealed
    token_for        bytea,                                    -- a fingerprint of the settings that it was got with
    token_expires_at timestamptz,
    fetching_until   timestamptz,                              -- while one process gets a new token
    -- The provider's last refusal of the credentials or the address, until a call succeeds.
    refusal          text NOT NULL DEFAULT '',
    refusal_words    text NOT NULL DEFAULT '',
    refused_since    timestamptz
);

-- A payment's look-ups. A run of equal answers is one row.
CREATE TABLE look_ups (
    payment_id uuid NOT NULL,
    id         bigint GENERATED ALWAYS AS IDENTITY,
    at         timestamptz NOT NULL,
    last_at    timestamptz NOT NULL,
    count      integer NOT NULL,
    status     text NOT NULL, -- empty if the look-up failed
    cause      text NOT NULL,
    words      text NOT NULL,
    PRIMARY KEY (payment_id, id)
);

-- The books of the fake providers, for test connections.
CREATE TABLE simulated_sales (
    connection_id  uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    transaction_id text NOT NULL,
    receipt        text NOT NULL,
    reference      text NOT NULL,
    at             timestamptz NOT NULL,
    sale           jsonb NOT NULL,
    PRIMARY KEY (connection_id, transaction_id)
);
CREATE INDEX simulated_sales_by_receipt ON simulated_sales (connection_id, receipt);
CREATE INDEX simulated_sales_by_reference ON simulated_sales (connection_id, reference);
CREATE INDEX simulated_sales_by_time ON simulated_sales (connection_id, at);
