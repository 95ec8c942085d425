-- +goose Up

-- The key that seals the data, itself sealed under each POKEA_SECRET_KEY in use.
CREATE TABLE data_keys (
    position   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
