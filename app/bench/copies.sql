-- Each view is the rows to add to the table of its name. A copy's ids, references and phone number are its own.
-- Its callbacks keep the model's sealed bodies, which weigh the same but do not open under another id.

CREATE VIEW seed.payments AS SELECT c.payment AS id, tenant AS tenant_id, connection AS connection_id, live, provider, kind,
    created_at + shift AS created_at, status, sequence, reason, learned_from, verified_by, transaction_id || suffix AS transaction_id,
    coalesce(nullif(receipt, '') || suffix, '') AS receipt, reference || suffix AS reference, reference_key || suffix AS reference_key,
    coalesce(left(nullif(payer_phone, ''), -3) || right(suffix, 3), '') AS payer_phone, payer_name, amount, currency, fee,
    paid_at + shift AS paid_at, at AS occurred_at, half, hold, callbacks, repeated, late, unconfirmed,
    replace(memory::text COLLATE "C", reference, reference || suffix)::json AS memory
FROM seed.copies c JOIN seed.model_payments m ON m.id = original;

CREATE VIEW seed.payment_keys AS SELECT tenant AS tenant_id, key || suffix AS key, connection AS connection_id, payment AS payment_id
FROM seed.copies JOIN seed.model_keys m ON m.payment_id = original;

CREATE VIEW seed.events AS SELECT seed.id(at, serial, place) AS id, serial * 4 + place AS position, tenant AS tenant_id,
    payment AS payment_id, created_at + shift AS created_at, live, type, convert_to(format(template,
        seed.hex(seed.id(at, serial, place)), seed.hex(payment), seed.hex(tenant), seed.hex(connection), suffix), 'UTF8') AS body
FROM seed.copies JOIN seed.model_events m ON m.payment_id = original;

CREATE VIEW seed.deliveries AS SELECT serial * 4 + place AS id, tenant AS tenant_id, endpoint AS endpoint_id,
    seed.id(at, serial, place) AS event_id, payment AS payment_id, created_at + shift AS created_at,
    attempts, tries, live, supersedable, state, event_type
FROM seed.copies JOIN seed.model_deliveries m ON m.payment_id = original;

-- Logs are kept for 90 days, and these are two days overdue.
CREATE VIEW seed.logged AS SELECT * FROM seed.copies WHERE at > now() - interval '92 days';

CREATE VIEW seed.callbacks AS SELECT connection AS connection_id, seed.id(at, serial, place) AS id, tenant AS tenant_id,
    payment AS payment_id, received_at + shift AS received_at, live, duplicate, state, reason, detail, type, status, verified_by, request
FROM seed.logged JOIN seed.model_callbacks m ON m.payment_id = original;

CREATE VIEW seed.attempts AS SELECT serial * 4 + place AS delivery_id, m.at + shift AS at, number, milliseconds, status, failure, answer
FROM seed.logged JOIN seed.model_attempts m ON m.payment_id = original;

CREATE VIEW seed.look_ups AS SELECT payment AS payment_id, m.id, m.at + shift AS at, last_at + shift AS last_at, count, status, cause, words
FROM seed.copies JOIN seed.model_look_ups m ON m.payment_id = original;

CREATE VIEW seed.gaps AS SELECT seed.id(at, serial, place) AS id, tenant AS tenant_id, live, connection AS connection_id, kind,
    'pay_' || seed.hex(payment) AS subject, payment AS payment_id, transaction_id || suffix AS transaction_id, amount, currency,
    at AS occurred_at, opened_at + shift AS opened_at, state
FROM seed.copies JOIN seed.model_gaps m ON m.payment_id = original;

-- Delays are little-endian 32-bit counts, which are added one by one.
CREATE FUNCTION seed.add(a bytea, b bytea) RETURNS bytea IMMUTABLE STRICT RETURN (
    SELECT string_agg(set_byte(set_byte(set_byte('\x00000000', 0, n % 256), 1, n / 256 % 256), 2, n / 65536), '' ORDER BY i) FROM (
        SELECT i, get_byte(a, i) + get_byte(b, i) + 256 * (get_byte(a, i + 1) + get_byte(b, i + 1))
            + 65536 * (get_byte(a, i + 2) + get_byte(b, i + 2)) AS n FROM generate_series(0, length(a) - 1, 4) i) counts);
CREATE AGGREGATE seed.total(bytea) (sfunc = seed.add, stype = bytea);

-- The model's figures by day, and under no day their totals.
CREATE TABLE seed.sums AS SELECT connection_id, day, currency, sum(payments) AS payments, sum(callbacks) AS callbacks,
    sum(finished) AS finished, sum(heard) AS heard, sum(timed) AS timed, sum(collected) AS collected,
    sum(collected_amount) AS collected_amount, sum(repeated) AS repeated, sum(repeated_amount) AS repeated_amount, sum(late) AS late,
    sum(late_amount) AS late_amount, sum(lost) AS lost, sum(lost_amount) AS lost_amount, seed.total(delays) AS delays
FROM seed.model_figures GROUP BY connection_id, currency, ROLLUP (day);

CREATE VIEW seed.daily_figures AS SELECT connection AS connection_id, day, currency, payments, callbacks, finished, heard, timed,
    collected, collected_amount, repeated, repeated_amount, late, late_amount, lost, lost_amount, delays
FROM seed.shares JOIN seed.sums ON connection_id = model WHERE starts IS NULL AND day IS NOT NULL
UNION ALL SELECT connection, (starts AT TIME ZONE 'UTC')::date, currency, sum(payments), sum(callbacks), sum(finished), sum(heard),
    sum(timed), sum(collected), sum(collected_amount), sum(repeated), sum(repeated_amount), sum(late), sum(late_amount), sum(lost),
    sum(lost_amount), seed.total(delays)
FROM seed.shares JOIN seed.sums ON connection_id = model WHERE starts IS NOT NULL AND day IS NULL GROUP BY 1, 2, 3;
