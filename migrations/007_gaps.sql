-- +goose Up

CREATE TABLE gaps (
    id             uuid PRIMARY KEY,
    tenant_id      uuid NOT NULL,
    live           boolean NOT NULL,
    connection_id  uuid NOT NULL,
    kind           text NOT NULL,
    subject        text NOT NULL, -- a payment's id or, if there is no payment, the provider's id for it
    payment_id     uuid,
    transaction_id text NOT NULL,
    amount         bigint,        -- the money at stake
    currency       text NOT NULL,
    occurred_at    timestamptz NOT NULL, -- the payment's time
    opened_at      timestamptz NOT NULL,
    state          text NOT NULL,
    resolved_at    timestamptz,
    resolved_by    text NOT NULL DEFAULT '',
    note           text NOT NULL DEFAULT '',
    UNIQUE (connection_id, kind, subject)
);
CREATE INDEX gaps_by_state ON gaps (tenant_id, live, state, id);
