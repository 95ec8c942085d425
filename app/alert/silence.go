package alert

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/database"
)

// The causes of a [ConnectionSilent] alert.
const (
	UsuallyBusy     = "usually_busy"
	WithoutCallback = "payments_without_callback"
)

// listenSQL counts each live connection's new callbacks into their hours. Only whether an hour was busy matters,
// so it reads at most the newest 5,000.
const listenSQL = `WITH heard AS (
	SELECT c.id AS connection_id, n.* FROM connections c, LATERAL (
		SELECT date_trunc('hour', received_at, 'UTC') AS hour, count(*) AS callbacks,
			min(received_at) AS first_at, max(received_at) AS last_at, (array_agg(id ORDER BY id DESC))[1] AS callback_id
		FROM (SELECT id, received_at FROM callbacks WHERE connection_id = c.id AND state <> 'rejected'
			AND id > coalesce((SELECT callback_id FROM pulses WHERE connection_id = c.id), '00000000-0000-0000-0000-000000000000')
			ORDER BY id DESC LIMIT 5000) fresh GROUP BY 1
	) n WHERE c.live AND c.deleted_at IS NULL
), hours AS (
	INSERT INTO pulse_hours AS h SELECT connection_id, hour, callbacks FROM heard
	ON CONFLICT (connection_id, hour) DO UPDATE SET callbacks = h.callbacks + excluded.callbacks
) INSERT INTO pulses AS p (connection_id, callback_id, first_at, last_at)
SELECT connection_id, (array_agg(callback_id ORDER BY callback_id DESC))[1], min(first_at), max(last_at) FROM heard GROUP BY connection_id
ON CONFLICT (connection_id) DO UPDATE SET callback_id = excluded.callback_id, silence = '',
	first_at = least(p.first_at, excluded.first_at), last_at = greatest(p.last_at, excluded.last_at)`

// judgeSQL marks the silences that are abnormal, for either of two reasons.
//
// Three payments were found without a callback since the last one came, and have had 15 minutes to bring one.
//
// Or the whole hours of this silence were busy in earlier weeks, which nights and usual closing days are not. Busy
// is 20 callbacks over at least two hours, so that opening an hour late raises nothing. Each of the last four weeks
// must have been; of three or four, one may be a holiday.
const judgeSQL = `UPDATE pulses SET silence = verdict.cause FROM (
	SELECT p.connection_id, CASE
		WHEN (SELECT count(*) FROM (
			SELECT connection_id, callbacks, status FROM payments WHERE tenant_id = c.tenant_id AND live AND kind = 'payment'
			AND merged_into IS NULL AND (status <> 'succeeded' OR repeated OR late OR callbacks = 0)
			AND occurred_at > p.last_at AND occurred_at <= $1::timestamptz - interval '15 min' ORDER BY occurred_at DESC LIMIT 500
		) unusual WHERE connection_id = c.id AND callbacks = 0 AND status = 'succeeded') >= 3 THEN $2
		WHEN (SELECT count(*) > 0 AND count(*) FILTER (WHERE NOT busy) <= (count(*) >= 3)::int
			FROM generate_series(1, 4) week, LATERAL (SELECT week * interval '168 h' AS ago) shift, LATERAL (
				SELECT count(*) >= 2 AND sum(callbacks) >= 20 AS busy FROM pulse_hours WHERE connection_id = c.id
				AND hour > p.last_at - ago AND hour <= least($1::timestamptz - interval '1 h' - ago, p.last_at)) earlier
			WHERE p.first_at < $1::timestamptz - ago) THEN $3
	END AS cause
	FROM pulses p JOIN connections c ON c.id = p.connection_id
	WHERE p.silence = '' AND c.deleted_at IS NULL AND p.last_at <= $1::timestamptz - interval '15 min' OFFSET 0
) verdict WHERE pulses.connection_id = verdict.connection_id AND verdict.cause IS NOT NULL`

var judging = database.Turn{Name: "silences", Every: 5 * time.Minute}

// takePulses brings the pulses up to date and, less often, judges the silences among them.
func (s *Service) takePulses(ctx context.Context, now time.Time) error {
	err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(listenSQL)
		return nil
	})
	if err != nil {
		return err
	}
	return judging.Take(ctx, s.DB, now, func(ctx context.Context) error {
		return s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
			sql.Queue(judgeSQL, now, WithoutCallback, UsuallyBusy)
			sql.Queue(`DELETE FROM pulse_hours h USING pulses p WHERE h.connection_id = p.connection_id
				AND hour < p.last_at - interval '840 h'`)
			return nil
		})
	})
}
