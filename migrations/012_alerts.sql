-- +goose Up

-- Work that one process at a time does for the whole installation.
CREATE TABLE turns (
    name         text PRIMARY KEY,
    due_at       timestamptz NOT NULL,
    leased_until timestamptz -- by the database's clock
);

CREATE TABLE alerts (
    id            uuid PRIMARY KEY,
    tenant_id     uuid NOT NULL REFERENCES tenants ON DELETE CASCADE,
    live          boolean NOT NULL,
    kind          text NOT NULL,
    connection_id uuid,
    endpoint_id   uuid,
    subject       text NOT NULL, -- the connection's name or the endpoint's host
    cause         text NOT NULL,
    count         integer NOT NULL,
    newest_at     timestamptz,   -- the newest of the things counted when people were last told
    opened_at     timestamptz NOT NULL,
    told_at       timestamptz NOT NULL,
    acknowledged  boolean NOT NULL DEFAULT false,
    resolves_at   timestamptz,   -- set while the cause is gone, cleared if it returns
    resolved_at   timestamptz
);
CREATE UNIQUE INDEX alerts_open ON alerts (tenant_id, live, kind, connection_id, endpoint_id) NULLS NOT DISTINCT
    WHERE resolved_at IS NULL;
CREATE INDEX alerts_by_tenant ON alerts (tenant_id, live, id);
CREATE INDEX alerts_by_end ON alerts (resolved_at) WHERE resolved_at IS NOT NULL;

-- What a person has yet to be mailed. It waits, so that alerts which come together share one mail.
CREATE TABLE alert_notices (
    user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    alert_id   uuid NOT NULL REFERENCES alerts ON DELETE CASCADE,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (alert_id, user_id)
);
CREATE INDEX alert_notices_by_user ON alert_notices (user_id);

-- A person with no row gets alerts and no summary.
CREATE TABLE alert_preferences (
    user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    alerts  boolean NOT NULL,
    summary boolean NOT NULL
);

-- The last morning on which a person was sent the summary of the shops in a time zone.
CREATE TABLE alert_summaries (
    user_id   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    time_zone text NOT NULL,
    day       date NOT NULL,
    PRIMARY KEY (user_id, time_zone)
);

-- When each live connection last had an authentic callback.
CREATE TABLE pulses (
    connection_id uuid PRIMARY KEY REFERENCES connections ON DELETE CASCADE,
    callback_id   uuid NOT NULL, -- the last one counted
    first_at      timestamptz NOT NULL,
    last_at       timestamptz NOT NULL,
    silence       text NOT NULL DEFAULT '' -- why its silence is abnormal, if it is
);

-- Its callbacks in each hour of the last five weeks.
CREATE TABLE pulse_hours (
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    hour          timestamptz NOT NULL,
    callbacks     integer NOT NULL,
    PRIMARY KEY (connection_id, hour)
);
