-- +goose Up

-- How long a tenant's data is kept, and when it was last purged. A tenant with no row has the shortest times.
CREATE TABLE retentions (
    tenant_id uuid PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    log_days  integer NOT NULL,
    months    integer NOT NULL,
    purged_at timestamptz
);

-- How far the daily pass over the attempt log has got.
CREATE TABLE attempt_purge (
    sole     boolean PRIMARY KEY DEFAULT true CHECK (sole),
    delivery bigint NOT NULL DEFAULT 0,
    due_at   timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO attempt_purge DEFAULT VALUES;
