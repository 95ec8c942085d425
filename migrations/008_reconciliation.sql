-- +goose Up

-- A run compares one connection with its provider: through the listing, or through an uploaded statement.
CREATE TABLE runs (
    id            uuid PRIMARY KEY,
    tenant_id     uuid NOT NULL,
    live          boolean NOT NULL,
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    kind          text NOT NULL,
    slot          timestamptz, -- the scheduled time that it stands for
    state         text NOT NULL,
    person        text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL,
    finished_at   timestamptz,
    starts        timestamptz,
    ends          timestamptz,
    result        jsonb NOT NULL DEFAULT '{}',
    attempts      integer NOT NULL DEFAULT 0, -- tells a worker whether the lease is still its own
    leased_until  timestamptz,                -- by the database's clock
    -- Of a statement.
    name          text NOT NULL DEFAULT '',
    size          bigint NOT NULL DEFAULT 0,
    digest        text NOT NULL DEFAULT '',
    mapping       jsonb,
    declared      jsonb, -- the period that the upload gave
    undone_by     text NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX runs_once ON runs (connection_id, kind, slot);
CREATE UNIQUE INDEX runs_one_at_a_time ON runs (connection_id) WHERE state = 'running';
CREATE UNIQUE INDEX runs_one_per_file ON runs (connection_id, digest) WHERE kind = 'statement' AND undone_by = '';
-- In the order in which runs are claimed: every connection's daily run falls due at once.
CREATE INDEX runs_waiting ON runs ((slot IS NOT NULL), id) WHERE state IN ('queued', 'running');
CREATE INDEX runs_by_tenant ON runs (tenant_id, live, id);

-- An uploaded file, kept until it has been imported.
CREATE TABLE statement_parts (
    run_id        uuid NOT NULL REFERENCES runs ON DELETE CASCADE,
    position      integer NOT NULL,
    connection_id uuid NOT NULL,
    content       bytea NOT NULL, -- sealed
    PRIMARY KEY (run_id, position)
);
ALTER TABLE statement_parts ALTER content SET STORAGE EXTERNAL;

-- A book is a statement, under its run's id, or all of a connection's listings, under the connection's.
-- It has a row here if it leaves out no payment of some time.
CREATE TABLE books (
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    source        uuid NOT NULL,
    covered       tstzmultirange NOT NULL,
    forms         text[] NOT NULL, -- the sorts of id that a statement's payments have
    PRIMARY KEY (connection_id, source)
);

-- The lines of the books. They come a million at a time, so there is no foreign key, and each index follows time.
CREATE TABLE book_lines (
    connection_id uuid NOT NULL,
    at            timestamptz NOT NULL,
    key           text COLLATE "C" NOT NULL,
    status        text NOT NULL,
    source        uuid NOT NULL,
    kind          text NOT NULL,
    payment_id    uuid,
    amount        bigint,
    fee           bigint,
    currency      text NOT NULL,
    observation   json, -- only while the line is at odds with the ledger
    PRIMARY KEY (connection_id, at, key, status, source)
);
CREATE INDEX book_lines_by_payment ON book_lines (payment_id) WHERE payment_id IS NOT NULL;
CREATE INDEX book_lines_at_odds ON book_lines (connection_id, at, key, status, source) WHERE observation IS NOT NULL;
CREATE INDEX book_lines_reversing ON book_lines (key, connection_id) WHERE status = 'reversed';

-- What the provider's books show for a day in the tenant's zone. A day that no book touches has no row.
CREATE TABLE book_days (
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    day           date NOT NULL,
    currency      text NOT NULL,
    zone          text NOT NULL,
    whole         boolean NOT NULL, -- complete books cover all of the day
    payments      integer NOT NULL,
    gross         bigint NOT NULL,
    fees          bigint,           -- null if no line of a day with payments shows one
    refunds       bigint NOT NULL,  -- reversals too
    PRIMARY KEY (connection_id, day, currency)
);
