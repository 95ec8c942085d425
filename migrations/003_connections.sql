-- +goose Up

CREATE TABLE connections (
    id         uuid PRIMARY KEY,
    tenant_id  uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    live       boolean NOT NULL,
    provider   text NOT NULL,
    name       text NOT NULL,
    currency   text NOT NULL,
    settings   bytea NOT NULL, -- sealed JSON
    simulated  boolean NOT NULL,
    starts_at  timestamptz NOT NULL,
    created_at timestamptz NOT NULL,
    deleted_at timestamptz     -- the row stays, so that its payments' ids are still known if it is revived
);
CREATE INDEX connections_by_tenant ON connections (tenant_id, live, id);

-- Keyed hashes of what identifies the provider account: a shortcode, a merchant code or a key.
CREATE TABLE connection_accounts (
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    fingerprint   bytea NOT NULL,
    PRIMARY KEY (connection_id, fingerprint)
);
CREATE INDEX connection_accounts_by_fingerprint ON connection_accounts (fingerprint);

-- The token in a callback URL is a credential, so it is found by its hash and kept sealed.
CREATE TABLE callback_urls (
    token_hash    text PRIMARY KEY,
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    token         bytea NOT NULL,
    position      bigint GENERATED ALWAYS AS IDENTITY -- the newest is the one shown
);
CREATE INDEX callback_urls_by_connection ON callback_urls (connection_id);
