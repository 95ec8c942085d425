-- +goose Up

-- The key that seals the data, itself sealed under each POKEA_SECRET_KEY in use.
CREATE TABLE data_keys (
    sealed     bytea PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now()
);
