-- +goose Up

-- An offer to one address: of a role, or with no role of the tenant itself. An invitation to several tenants is a
-- row for each, all with one token.
CREATE TABLE invitations (
    id              uuid PRIMARY KEY,
    hash            bytea NOT NULL,
    token           bytea NOT NULL,   -- sealed
    mailed          boolean NOT NULL, -- the link was shown to nobody, so using it proves the address
    organisation_id uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
    tenant_id       uuid,
    email           text NOT NULL,
    role            text NOT NULL CHECK (role IN ('owner', 'developer', 'finance', 'viewer') OR role = '' AND tenant_id IS NOT NULL),
    inviter         text NOT NULL,
    user_id         uuid REFERENCES users ON DELETE CASCADE, -- the inviter, unless it was a key
    key_id          uuid REFERENCES api_keys ON DELETE CASCADE,
    expires_at      timestamptz NOT NULL,
    FOREIGN KEY (organisation_id, tenant_id) REFERENCES tenants (organisation_id, id) ON DELETE CASCADE
);
CREATE INDEX invitations_by_hash ON invitations (hash);
CREATE UNIQUE INDEX invitations_once ON invitations (organisation_id, tenant_id, email) NULLS NOT DISTINCT WHERE role <> '';
CREATE UNIQUE INDEX invitations_one_handover ON invitations (tenant_id) WHERE role = '';
CREATE INDEX invitations_by_organisation ON invitations (organisation_id);

-- What concerns a whole organisation is written for each of its tenants, so a tenant's log is complete and
-- follows it to another organisation.
CREATE TABLE audit_entries (
    tenant_id uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    at        timestamptz NOT NULL,
    live      boolean, -- null for what belongs to neither mode
    actor     text NOT NULL,
    by_key    boolean NOT NULL,
    address   text NOT NULL,
    action    text NOT NULL,
    subject   text NOT NULL,
    role      text NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX audit_entries_by_action ON audit_entries (tenant_id, action, id);
