-- +goose Up

-- A merchant, or an agency with many tenants.
CREATE TABLE organisations (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE tenants (
    id              uuid PRIMARY KEY,
    organisation_id uuid NOT NULL REFERENCES organisations,
    name            text NOT NULL,
    country         text NOT NULL,
    currency        text NOT NULL,
    time_zone       text NOT NULL,
    language        text NOT NULL,
    created_at      timestamptz NOT NULL,
    UNIQUE (organisation_id, id)
);

CREATE TABLE users (
    id            uuid PRIMARY KEY,
    email         text NOT NULL CONSTRAINT users_email UNIQUE, -- in lower case
    password_hash text,                                        -- null until a password is set
    language      text NOT NULL,
    created_at    timestamptz NOT NULL
);

-- With no tenant, a membership covers every tenant of the organisation.
CREATE TABLE memberships (
    user_id         uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    organisation_id uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
    tenant_id       uuid,
    role            text NOT NULL CHECK (role IN ('owner', 'developer', 'finance', 'viewer')),
    created_at      timestamptz NOT NULL,
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT memberships_once UNIQUE NULLS NOT DISTINCT (user_id, organisation_id, tenant_id),
    FOREIGN KEY (organisation_id, tenant_id) REFERENCES tenants (organisation_id, id) ON DELETE CASCADE
);
CREATE INDEX memberships_by_organisation ON memberships (organisation_id, tenant_id);

-- What the one-time links carry, hashed.
CREATE TABLE user_tokens (
    hash       bytea PRIMARY KEY,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    purpose    text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX user_tokens_by_user ON user_tokens (user_id);

-- A key belongs to one mode of a tenant, or to an organisation.
CREATE TABLE api_keys (
    id              uuid PRIMARY KEY,
    tenant_id       uuid REFERENCES tenants ON DELETE CASCADE,
    live            boolean NOT NULL,
    organisation_id uuid REFERENCES organisations ON DELETE CASCADE,
    name            text NOT NULL,
    hash            bytea NOT NULL UNIQUE,
    ending          text NOT NULL,
    created_at      timestamptz NOT NULL,
    last_used_at    timestamptz,
    revoked_at      timestamptz,
    CHECK (num_nonnulls(tenant_id, organisation_id) = 1)
);
CREATE INDEX api_keys_by_tenant ON api_keys (tenant_id, live) WHERE revoked_at IS NULL;
CREATE INDEX api_keys_by_organisation ON api_keys (organisation_id) WHERE organisation_id IS NOT NULL;

-- A JWT is good only while the row that it names is here.
CREATE TABLE sessions (
    id         uuid PRIMARY KEY,
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);
