package tenants

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/secret"
)

const (
	// keptSubmissions is how many of a session's latest forms are remembered.
	keptSubmissions = 50
	submissionWait  = 40 * time.Second
	submissionPoll  = 50 * time.Millisecond
)

var errUnderWay = fault.Conflict("", lang.T(
	"This form was already sent and has not finished. Reload the page to see where it stands.",
	"Ce formulaire a déjà été envoyé et son traitement n’est pas terminé. Rechargez la page pour voir où il en est."))

// Once handles a session's form at most once, in whichever process it arrives. The first call runs handle
// and returns nil. Later calls wait for it and return its answer, unless that was nil: a form that failed can be
// sent again. The form must hold something random, because the answer is sealed under it.
func (s *Store) Once(ctx context.Context, session SessionID, form []byte, handle func() []byte) (earlier []byte, err error) {
	box := secret.NewBox(sha256.Sum256(form))
	hash := box.Derive("submission")
	for deadline := time.Now().Add(submissionWait); time.Now().Before(deadline); time.Sleep(submissionPoll) {
		claim, err := s.db.Pool.Exec(ctx, `WITH old AS (
				DELETE FROM submissions WHERE session_id = $1 AND hash IN (
					SELECT hash FROM submissions WHERE session_id = $1 AND hash <> $2 ORDER BY created_at DESC OFFSET $3))
			INSERT INTO submissions (session_id, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING`, session, hash, keptSubmissions)
		if err != nil {
			return nil, fmt.Errorf("claim a form: %w", err)
		}
		if claim.RowsAffected() == 1 {
			if answer := handle(); answer != nil {
				_, err = s.db.Pool.Exec(ctx, `UPDATE submissions SET answer = $3 WHERE session_id = $1 AND hash = $2`,
					session, hash, box.Seal(answer, session))
			} else {
				_, err = s.db.Pool.Exec(ctx, `DELETE FROM submissions WHERE session_id = $1 AND hash = $2`, session, hash)
			}
			return nil, err
		}
		var sealed []byte
		err = s.db.Pool.QueryRow(ctx, `SELECT (SELECT answer FROM submissions WHERE session_id = $1 AND hash = $2)`, session, hash).Scan(&sealed)
		if err != nil {
			return nil, fmt.Errorf("load a form's answer: %w", err)
		}
		if sealed != nil {
			return box.Open(sealed, session)
		}
	}
	return nil, errUnderWay
}
