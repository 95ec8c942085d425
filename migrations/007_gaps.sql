-- +goose Up

CREATE TABLE gaps (
    id             uuid PRIMARY KEY,
    tenant_id      uuid NOT NULL,
    live           boolean NOT NULL,
    connection_id  uuid NOT NULL,
    kind           text NOT NULL,
    subject        text COLLATE "C" NOT NULL, -- a payment's id or, if there is no payment, the key of the provider's line
    payment_id     uuid,
    resembles      uuid,          -- the announced payment that a held one may be
    transaction_id text NOT NULL,
    amount         bigint,        -- the money at stake
    currency       text NOT NULL,
    occurred_at    timestamptz NOT NULL, -- the payment's time
    opened_at      timestamptz NOT NULL,
    state          text NOT NULL,
    resolved_at    timestamptz,
    resolved_by    text NOT NULL DEFAULT '',
    note           text NOT NULL DEFAULT '',
    source         uuid,          -- the book that last showed it; null if it follows from Pokea's own records
    line           json,          -- what that book says, as an observation
    UNIQUE (connection_id, subject, kind)
);
CREATE INDEX gaps_by_state ON gaps (tenant_id, live, state, id);
CREATE INDEX gaps_open ON gaps (connection_id, kind, occurred_at) INCLUDE (currency, amount) WHERE state = 'open';
CREATE INDEX gaps_by_payment ON gaps (payment_id) WHERE state = 'open' AND payment_id IS NOT NULL;
-- An outage opens an undelivered gap for every payment. They are kept apart, so that they slow no search for the others.
CREATE INDEX gaps_undelivered ON gaps (payment_id) WHERE state = 'open' AND kind = 'undelivered';
CREATE INDEX gaps_about_money ON gaps (tenant_id, live, id) INCLUDE (opened_at) WHERE state = 'open' AND kind <> 'undelivered';
