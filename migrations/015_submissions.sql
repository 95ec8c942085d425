-- +goose Up

-- A form that a session has sent. Sending it again gets the same answer and does nothing more.
CREATE TABLE submissions (
    session_id uuid NOT NULL REFERENCES sessions ON DELETE CASCADE,
    hash       bytea NOT NULL,
    answer     bytea, -- null while it is being handled; sealed under a key that only the form holds
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (session_id, hash)
);
