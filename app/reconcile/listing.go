package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	// recent is what every hourly run lists, and catchUp how far back it makes up for runs that failed.
	recent  = 3 * time.Hour
	catchUp = 2 * day
	// A period is listed in pieces, each of which counts once it is complete.
	piece     = 7 * day
	pieceTime = time.Hour
)

// CauseTooOld is the cause of a run that asks for more than the provider keeps.
const CauseTooOld provider.Cause = "too_old"

var tooOld = lang.T(
	"The provider lists only its last %d hours. Upload a statement for the time before.",
	"Le fournisseur ne liste que ses %d dernières heures. Importez un relevé pour la période antérieure.")

var listingFailures = map[provider.Cause]lang.Text{
	provider.CauseCredentials: lang.T("The provider refused the connection’s credentials for its listing.", "Le fournisseur a refusé les identifiants de la connexion pour sa liste."),
	provider.CauseAddress:     lang.T("The provider refused Pokea’s address.", "Le fournisseur a refusé l’adresse de Pokea."),
	provider.CauseRateLimited: lang.T("The provider asked for fewer requests.", "Le fournisseur a demandé moins de requêtes."),
	provider.CauseUnreadable:  lang.T("The provider’s listing could not be read.", "La liste du fournisseur est illisible."),
}

// list makes a daily, hourly or manual run.
func (a *audit) list(ctx context.Context, run *Run) (err error) {
	today := period.Day(a.now, a.Zone)
	// A listing can lag, so only a person's run finds today's payments missing.
	asked, before := period.Period{From: a.now.Add(-recent), To: a.now}, today
	switch run.Kind {
	case Manual:
		asked, before = period.Period{From: *run.Starts, To: *run.Ends}, a.now
	case Daily:
		asked.From = today.AddDate(0, 0, -1)
	default:
	}
	run.State, run.Starts, run.Ends = Done, &asked.From, &asked.To
	if run.Kind != Hourly {
		if err := a.recheck(ctx); err != nil {
			return err
		}
	}
	if lister, lists := a.Lister(); lists && !a.Deleted {
		if run.State, err = a.listAll(ctx, lister, run.Kind, asked); err != nil {
			return err
		}
	}
	if err := a.conclude(ctx, before); err != nil {
		return err
	}
	if run.Kind == Daily {
		err = errors.Join(a.review(ctx, period.Period{From: horizon(a.now), To: a.now.Add(day)}), a.followZone(ctx))
	}
	err = errors.Join(err, a.countGaps(ctx, asked.From, asked.To))
	run.Result = a.result
	return err
}

func (a *audit) recheck(ctx context.Context) (err error) {
	if _, polls := a.Poller(); polls {
		if a.result.Rechecked, err = a.Polls.Recheck(ctx, a.ID); err != nil {
			return err
		}
	}
	if a.result.Overdue, err = a.Overdue(ctx, a.Scope, a.ID); err != nil {
		return err
	}
	return a.Gaps.WatchDeliveries(ctx, a.Scope.Tenant, a.now)
}

// listAll lists a period and, for a scheduled run, whatever earlier runs have left out, the latest first.
func (a *audit) listAll(ctx context.Context, lister provider.Lister, kind Kind, asked period.Period) (State, error) {
	a.result.Listed = true
	reach := a.floor.Add(-drift)
	if depth := a.Spec().API.ListingDepth; depth > 0 {
		// The edge of what the provider keeps moves on while the run waits for its turn to call.
		if reach = later(reach, a.now.Add(-depth+drift)); later(asked.From, a.floor).Before(reach) {
			a.result.Cause, a.result.Error = CauseTooOld, fault.Conflict("", tooOld.With(int(depth.Hours())))
		}
	}
	holesFrom := map[Kind]time.Time{Manual: a.now, Daily: reach, Hourly: later(reach, a.now.Add(-catchUp))}[kind]
	asked = widen(asked, drift)
	rows, _ := a.DB.Pool.Query(ctx, `SELECT lower(p), upper(p) FROM unnest((
			tstzmultirange(tstzrange(least($2::timestamptz, $3), $3)) - coalesce((SELECT covered FROM books WHERE (connection_id, source) = ($1, $1)), '{}')
			+ tstzmultirange(tstzrange($4, $5))
		) * tstzmultirange(tstzrange(least($6::timestamptz, $3), $3))) p ORDER BY 1 DESC`, a.ID, holesFrom, a.now, asked.From, asked.To, reach)
	wanted, err := pgx.CollectRows(rows, pgx.RowToStructByPos[period.Period])
	if err != nil {
		return Failed, fmt.Errorf("find what to list: %w", err)
	}

	var someListed bool
pieces:
	for _, p := range wanted {
		for to := p.To; to.After(p.From); to = to.Add(-piece) {
			failure, err := a.listPiece(ctx, lister, period.Period{From: later(p.From, to.Add(-piece)), To: to})
			if err != nil {
				return Failed, err
			}
			if someListed = someListed || failure == nil || a.result.Lines > 0; failure == nil {
				continue
			}
			a.result.Cause, a.result.Error = failure.Cause, explain(failure)
			if failure.Cause != provider.CauseUnreadable { // Only that may be particular to one piece.
				break pieces
			}
		}
	}
	switch {
	case a.result.Error == nil:
		return Done, nil
	case someListed:
		return Partial, nil
	}
	return Failed, nil
}

func explain(failure *provider.Error) *fault.Error {
	text, known := listingFailures[failure.Cause]
	if !known {
		text = lang.T("The provider did not give its listing.", "Le fournisseur n’a pas donné sa liste.")
	}
	if failure.Words != "" {
		text = lang.T(text.EN+" (%s)", text.FR+" (%s)").With(failure.Words)
	}
	return fault.Conflict("", text)
}

// listPiece stores the lines of a period, and covers it if the listing is complete. Its error is Pokea's own.
func (a *audit) listPiece(ctx context.Context, lister provider.Lister, p period.Period) (*provider.Error, error) {
	client, err := a.Polls.Client(ctx, a.Connection)
	if err != nil {
		return nil, err
	}
	calling, cancel := context.WithTimeout(ctx, pieceTime)
	defer cancel()
	in := a.intake(ctx, a.listing())
	failure := lister.List(calling, client, p.From, p.To, func(page []payment.Observation) error {
		for _, o := range page {
			o.Source, o.Proof, o.StatusIsHint = payment.FromListing, payment.ByProviderAPI, false
			if unusable := o.Clean(); unusable != nil {
				return provider.Fail(provider.CauseUnreadable, unusable.Error())
			}
			if err = in.add(o, o.PaidAt); err != nil {
				return err
			}
		}
		return nil
	})
	if err := errors.Join(in.close(), err, ctx.Err()); err != nil {
		return nil, err
	}
	if failure != nil {
		return a.Polls.Explain(a.Connection, failure), nil
	}
	return nil, a.cover(ctx, a.listing(), p, nil)
}
