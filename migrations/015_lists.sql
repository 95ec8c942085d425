-- +goose Up

-- A list is read connection by connection, or endpoint by endpoint, and merged. So one index serves the whole list
-- and the filter on a connection that is seldom used, and a write pays for no second one.
DROP INDEX payments_by_time, payments_unusual, deliveries_by_state, endpoints_by_tenant, runs_waiting;
CREATE INDEX payments_by_time ON payments (tenant_id, live, kind, connection_id, occurred_at, id) WHERE merged_into IS NULL;
CREATE INDEX deliveries_by_state ON deliveries (tenant_id, live, state, endpoint_id, created_at, id);
CREATE INDEX endpoints_by_tenant ON endpoints (tenant_id, live);

-- A callback that proves a success writes to none of these. What they include lets two filters be
-- combined without reading the table.
CREATE INDEX payments_unusual ON payments (tenant_id, live, kind, occurred_at, id)
    INCLUDE (connection_id, status, repeated, late, callbacks)
    WHERE merged_into IS NULL AND (status <> 'succeeded' OR repeated OR late OR callbacks = 0);
CREATE INDEX payments_by_status ON payments (tenant_id, live, status, kind, connection_id, occurred_at, id)
    INCLUDE (amount, repeated, late) WHERE merged_into IS NULL AND status <> 'succeeded';
CREATE INDEX payments_unconfirmed ON payments (tenant_id, live, kind, occurred_at, id)
    WHERE merged_into IS NULL AND status <> 'succeeded' AND unconfirmed;
CREATE INDEX events_feed_by_type ON events (tenant_id, live, type, position) WHERE type <> 'payment.succeeded';
CREATE INDEX callbacks_ignored ON callbacks (connection_id, id) WHERE state = 'ignored';

-- In the order in which runs are claimed: every connection's daily run falls due at once.
CREATE INDEX runs_waiting ON runs ((slot IS NOT NULL), id) WHERE state IN ('queued', 'running');
