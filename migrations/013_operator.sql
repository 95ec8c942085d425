-- +goose Up

CREATE TABLE operators (
    user_id    uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    created_at timestamptz NOT NULL
);

-- One-time links that make an operator, or let someone sign up.
CREATE TABLE operator_links (
    id         uuid PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    purpose    text NOT NULL,
    note       text NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The operator's settings. Quotas are in bytes.
CREATE TABLE installation (
    sole         boolean PRIMARY KEY DEFAULT true CHECK (sole),
    open_sign_up boolean NOT NULL DEFAULT true,
    live_quota   bigint NOT NULL DEFAULT 20e9 CHECK (live_quota > 0),
    test_quota   bigint NOT NULL DEFAULT 1e9 CHECK (test_quota > 0)
);
INSERT INTO installation DEFAULT VALUES;

-- A tenant's own live quota, in place of the installation's.
CREATE TABLE quotas (
    tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    bytes     bigint NOT NULL CHECK (bytes > 0)
);

CREATE TABLE meters (
    tenant_id  uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    live       boolean NOT NULL,
    bytes      bigint NOT NULL,
    counted_at timestamptz NOT NULL, -- from scratch; since then bytes has only grown
    PRIMARY KEY (tenant_id, live)
) WITH (fillfactor = 70);

-- The newest rows that the meters include.
CREATE TABLE meter_marks (
    sole     boolean PRIMARY KEY DEFAULT true CHECK (sole),
    callback uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
    payment  uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
    delivery bigint NOT NULL DEFAULT 0
);
INSERT INTO meter_marks DEFAULT VALUES;

CREATE VIEW storage AS
    SELECT m.*, CASE WHEN m.live THEN coalesce(q.bytes, i.live_quota) ELSE i.test_quota END AS quota
    FROM meters m CROSS JOIN installation i LEFT JOIN quotas q USING (tenant_id);

-- A tenant whose rows are being deleted.
CREATE TABLE erasures (
    tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    due_at    timestamptz NOT NULL
);
