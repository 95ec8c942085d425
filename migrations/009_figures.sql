-- +goose Up

-- What each ledger transaction did to the figures, until that is folded into daily_figures: a second or so.
CREATE TABLE figure_changes (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    entries bytea NOT NULL -- report.entry, packed
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
        vacuum_truncate = false); -- truncating would take a lock that callbacks wait for
ALTER TABLE figure_changes ALTER entries SET STORAGE EXTERNAL;

-- One connection's payments of one day and currency. The currency is empty for payments of unknown amount.
CREATE TABLE daily_figures (
    connection_id    uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    day              date NOT NULL, -- in the tenant's time zone
    currency         text NOT NULL,
    payments         bigint NOT NULL,
    callbacks        bigint NOT NULL,
    finished         bigint NOT NULL, -- payments that have an outcome
    heard            bigint NOT NULL, -- those with a callback
    timed            bigint NOT NULL, -- those whose callback's delay is known
    collected        bigint NOT NULL,
    collected_amount bigint NOT NULL,
    repeated         bigint NOT NULL,
    repeated_amount  bigint NOT NULL,
    late             bigint NOT NULL,
    late_amount      bigint NOT NULL,
    lost             bigint NOT NULL,
    lost_amount      bigint NOT NULL,
    delays           bytea NOT NULL, -- report.delays, packed
    PRIMARY KEY (connection_id, day, currency)
) WITH (fillfactor = 90);
