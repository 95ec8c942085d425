-- +goose Up

-- One row for each limit in use. It is spent until full_at, and means nothing afterwards.
CREATE TABLE limits (
    key     bytea PRIMARY KEY, -- a keyed hash of the rule's name and of whom it counts
    full_at timestamptz NOT NULL
);
CREATE INDEX limits_by_age ON limits (full_at);

-- Mail that has yet to be sent.
CREATE TABLE outbox (
    id           uuid PRIMARY KEY,
    tenant_id    uuid REFERENCES tenants ON DELETE CASCADE,
    sealed       bytea NOT NULL, -- the recipient, subject and body
    can_wait     boolean NOT NULL,
    attempts     integer NOT NULL DEFAULT 0,
    created_at   timestamptz NOT NULL,
    due_at       timestamptz NOT NULL,
    leased_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX outbox_due ON outbox (can_wait, due_at, id);

ALTER TABLE users
    ADD verified    boolean NOT NULL DEFAULT false,
    ADD totp_secret bytea,                     -- sealed; null without a second factor
    ADD totp_step   bigint NOT NULL DEFAULT 0; -- the last 30-second step whose code was accepted

CREATE TABLE recovery_codes (
    user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    hash    bytea NOT NULL,
    PRIMARY KEY (user_id, hash)
);

-- What was given to an address whose user has not proved it. The rows move to memberships once that is done.
CREATE TABLE held_memberships (
    user_id         uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    organisation_id uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
    tenant_id       uuid REFERENCES tenants ON DELETE CASCADE,
    role            text NOT NULL
);
CREATE INDEX held_memberships_by_user ON held_memberships (user_id);

ALTER TABLE sessions
    ADD name    text NOT NULL DEFAULT '',
    ADD address text NOT NULL DEFAULT '',
    ADD seen_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
CREATE INDEX user_tokens_by_expiry ON user_tokens (expires_at);
