-- The model's rows are set aside, each with its place among those of its payment.
CREATE TABLE seed.model_payments AS SELECT *, row_number() OVER (ORDER BY occurred_at) AS place FROM payments;
CREATE TABLE seed.model_keys AS TABLE payment_keys;
CREATE TABLE seed.model_look_ups AS TABLE look_ups;
CREATE TABLE seed.model_figures AS TABLE daily_figures;
CREATE TABLE seed.model_gaps AS SELECT *, row_number() OVER (PARTITION BY payment_id) AS place FROM gaps WHERE kind <> 'undelivered';
CREATE TABLE seed.model_callbacks AS SELECT *, row_number() OVER (PARTITION BY payment_id ORDER BY id) AS place FROM callbacks;

CREATE FUNCTION seed.hex(id uuid) RETURNS text IMMUTABLE RETURN encode(uuid_send(id), 'hex');

-- An event's body becomes a template for format().
CREATE TABLE seed.model_events AS SELECT e.*, row_number() OVER (PARTITION BY payment_id ORDER BY position) AS place,
    regexp_replace(replace(replace(replace(replace(replace(convert_from(body, 'UTF8'), '%', '%%'),
        seed.hex(e.id), '%1$s'), seed.hex(p.id), '%2$s'), seed.hex(p.tenant_id), '%3$s'), seed.hex(p.connection_id), '%4$s'),
        '("(transaction_id|receipt|reference)":"[^"]+)', '\1%5$s', 'g') AS template
FROM events e JOIN payments p ON p.id = e.payment_id;
CREATE TABLE seed.model_deliveries AS SELECT d.*, e.place FROM deliveries d JOIN seed.model_events e ON e.id = d.event_id;
CREATE TABLE seed.model_attempts AS SELECT a.*, payment_id, place FROM attempts a JOIN seed.model_deliveries d ON d.id = delivery_id;

-- A version 7 UUID of a time, as Pokea's own are.
CREATE FUNCTION seed.id(at timestamptz, serial bigint, place bigint) RETURNS uuid STABLE
RETURN encode(int8send((date_part('epoch', at) * 1000)::int8 << 16 | 28672) || int8send(1::int8 << 63 | (serial * 64 + place)), 'hex')::uuid;

SET LOCAL work_mem = '512MB';

-- One row for each payment to make, in order of time, so that shops are mixed on disk as they would be in use.
CREATE UNLOGGED TABLE seed.copies AS
SELECT original, tenant, connection, endpoint, suffix, at, at - occurred_at AS shift, serial, seed.id(at, serial, 0) AS payment
FROM (
    SELECT *, row_number() OVER (ORDER BY at) + (SELECT max(position) FROM events) AS serial FROM (
        SELECT p.id AS original, tenant, connection, endpoint, lpad(copy::text, 5, '0') AS suffix, occurred_at,
            coalesce(starts + (ends - starts) * (place / (SELECT count(*) + 1.0 FROM payments))::float8, occurred_at) AS at
        FROM seed.shares s JOIN seed.model_payments p ON p.connection_id = s.model
    ) timed
) numbered;

-- fill empties a table, which spares it the log, and fills it with its old rows and those of the view of its name.
CREATE PROCEDURE seed.fill(target text) LANGUAGE plpgsql
SET maintenance_work_mem = '512MB' SET work_mem = '64MB' SET jit = off SET max_parallel_workers_per_gather = 0
SET enable_mergejoin = off SET enable_nestloop = off AS $$
DECLARE
    drops text;
    makes text;
    columns text := (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = ('seed.' || target)::regclass);
BEGIN
    SELECT string_agg(coalesce('ALTER TABLE ' || target || ' DROP CONSTRAINT ' || conname, 'DROP INDEX ' || indexrelid::regclass), ';'),
        string_agg(coalesce('ALTER TABLE ' || target || ' ADD CONSTRAINT ' || conname || ' ' || pg_get_constraintdef(c.oid), pg_get_indexdef(indexrelid)), ';')
    INTO drops, makes FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid WHERE indrelid = target::regclass;
    EXECUTE format('CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE %1$s; TRUNCATE %1$s; %2$s', target, drops);
    EXECUTE format('INSERT INTO %1$s OVERRIDING SYSTEM VALUE TABLE kept;
        INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE TABLE seed.%1$s; %3$s', target, columns, makes);
END $$;

ANALYZE seed.copies, seed.shares, seed.model_payments, seed.model_keys, seed.model_look_ups, seed.model_figures, seed.model_gaps,
    seed.model_callbacks, seed.model_events, seed.model_deliveries, seed.model_attempts;
