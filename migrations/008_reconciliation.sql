-- +goose Up

-- What the provider's books show for a day in the tenant's zone. A day that no book touches has no row.
CREATE TABLE book_days (
    connection_id uuid NOT NULL REFERENCES connections ON DELETE CASCADE,
    day           date NOT NULL,
    currency      text NOT NULL,
    whole         boolean NOT NULL, -- complete books cover all of the day
    payments      integer NOT NULL,
    gross         bigint NOT NULL,
    fees          bigint,           -- null if no line of a day with payments shows one
    refunds       bigint NOT NULL,  -- reversals too
    PRIMARY KEY (connection_id, day, currency)
);
