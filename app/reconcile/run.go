package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// ID identifies a run.
type ID = id.ID[runType]

type runType struct{}

func (runType) Prefix() string { return "rec" }

// A Kind says what started a run.
type Kind string

// The kinds.
const (
	Daily     Kind = "daily"
	Hourly    Kind = "hourly"
	Manual    Kind = "manual"
	Statement Kind = "statement"
)

// A State says how far a run has got.
type State string

// The states.
const (
	Queued  State = "queued"
	Running State = "running"
	Done    State = "done"
	Partial State = "partial" // some of the period was listed, and the rest is not reconciled
	Failed  State = "failed"
	Undone  State = "undone"
)

// Over reports whether no more work is to come.
func (s State) Over() bool { return s != Queued && s != Running }

// A Run is one comparison of a connection with its provider's listing, or with an uploaded statement.
type Run struct {
	ID           ID
	TenantID     payment.TenantID
	Live         bool
	ConnectionID payment.ConnectionID
	Kind         Kind
	Slot         *time.Time
	State        State
	Person       string
	CreatedAt    time.Time
	FinishedAt   *time.Time
	// Starts and Ends bound what was asked of the listing, or what the statement covers.
	Starts, Ends *time.Time
	Result       Result `gorm:"serializer:json"`
	Attempts     int

	// These are a statement's.
	Name     string
	Size     int64
	Digest   string
	Mapping  *statement.Mapping `gorm:"serializer:json"`
	UndoneBy string
	// Declared is the period that the upload said the file covers.
	Declared period.Period `gorm:"serializer:json"`
}

// A Result is what a run has found so far.
type Result struct {
	Tally
	// Listed says that the connection has a listing.
	Listed bool `json:"listed,omitzero"`
	// Recovered counts the successes that it announced, Rechecked the open payments sent to be looked up, and
	// Overdue those that have been pending for [OverdueAfter].
	Recovered int `json:"recovered,omitzero"`
	Rechecked int `json:"rechecked,omitzero"`
	Overdue   int `json:"overdue,omitzero"`
	// Cause and Error say why a run is partial or failed.
	Cause provider.Cause `json:"cause,omitzero"`
	Error *fault.Error   `json:"error,omitzero"`

	// These are a statement's. Preview is kept while another mapping could mend a failure.
	File      *statement.Summary `json:"file,omitzero"`
	Preview   *statement.Preview `json:"preview,omitzero"`
	Signature string             `json:"signature,omitzero"`
	// Complete says that a payment can be found missing from the statement.
	Complete bool `json:"complete,omitzero"`
	// Beyond counts Pokea's payments in the declared period that come before the file's first row or after its last.
	Beyond int `json:"beyond,omitzero"`
	// Touched bounds the statement's lines.
	Touched period.Period `json:"touched,omitzero"`
}

// A Tally counts a run's work.
type Tally struct {
	Lines   int `json:"lines" doc:"The provider's lines that have been read."`
	Matched int `json:"matched" doc:"Those that name a known payment, refund or payout."`
	History int `json:"history" doc:"Unknown lines from before starts_at or retention, which are left alone."`
	Gaps    int `json:"gaps" doc:"The connection's open gaps in the period, when the run ended."`
}

// maxWaiting bounds the runs that a connection has not finished.
const maxWaiting = 20

var errBusy = &fault.Error{Kind: fault.KindLimited, Message: lang.T(
	"Too many statements and runs are waiting. Try again when some have finished.",
	"Trop de relevés et de rapprochements sont en attente. Réessayez quand certains seront terminés.")}

func (s *Service) newRun(c *connection.Connection, kind Kind, person string) Run {
	return Run{
		ID: id.New[ID](), TenantID: c.Scope.Tenant, Live: c.Scope.Live, ConnectionID: c.ID, Kind: kind, State: Queued,
		Person: person, CreatedAt: s.Now().UTC().Truncate(time.Microsecond),
	}
}

// admit lets a transaction add a run to a connection's queue, after any other that is doing so.
func admit(tx *gorm.DB, c payment.ConnectionID) error {
	var waiting int64
	err := cmp.Or(
		tx.Exec(`SELECT FROM connections WHERE id = ? FOR NO KEY UPDATE`, c).Error,
		tx.Model(&Run{}).Where("connection_id = ? AND state IN ('queued', 'running')", c).Count(&waiting).Error)
	if err == nil && waiting >= maxWaiting {
		return errBusy
	}
	return err
}

// Start queues a run over a period, by default yesterday and today. Asking again while it waits returns the same run.
func (s *Service) Start(ctx context.Context, c *connection.Connection, p period.Period, person string) (Run, error) {
	run := s.newRun(c, Manual, person)
	today := period.Day(run.CreatedAt, c.Zone)
	p.To = cmp.Or(p.To, today.AddDate(0, 0, 1))
	p.From = cmp.Or(p.From, earlier(period.Day(p.To.Add(-time.Second), c.Zone), today).AddDate(0, 0, -1))
	if p.From.After(run.CreatedAt) {
		return run, fault.Invalid("from", lang.T("This day is still to come.", "Ce jour est encore à venir."))
	}
	run.Starts, run.Ends = new(p.From.UTC()), new(p.To.UTC())
	err := s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := admit(tx, c.ID); err != nil {
			return err
		}
		var same Run
		err := tx.Limit(1).Find(&same, "connection_id = ? AND kind = 'manual' AND state = 'queued' AND starts = ? AND ends = ?", c.ID, p.From, p.To).Error
		if err != nil || !same.ID.IsZero() {
			run = same
			return err
		}
		return tx.Create(&run).Error
	})
	return run, err
}

// Run returns one of a scope's runs.
func (s *Service) Run(ctx context.Context, scope payment.Scope, runID ID) (run Run, err error) {
	err = s.DB.In(ctx).Take(&run, "id = ? AND tenant_id = ? AND live = ?", runID, scope.Tenant, scope.Live).Error
	return run, database.Found(err)
}

// Runs returns a scope's runs of some kinds, the latest first. The connection may be zero.
func (s *Service) Runs(ctx context.Context, scope payment.Scope, c payment.ConnectionID, kinds []Kind, paging database.Paging) (database.Page[Run], error) {
	after, err := database.Position[ID](paging)
	if err != nil {
		return database.Page[Run]{}, err
	}
	var runs []Run
	err = database.Where(s.DB.In(ctx).Where("tenant_id = ? AND live = ? AND kind IN ?", scope.Tenant, scope.Live, kinds),
		database.If("id < ?", after), database.If("connection_id = ?", c),
	).Order("id DESC").Limit(paging.Fetch()).Find(&runs).Error
	if err != nil {
		return database.Page[Run]{}, fmt.Errorf("load runs: %w", err)
	}
	return database.NewPage(paging, runs, func(r *Run) ID { return r.ID }, func(r *Run) Run { return *r }), nil
}

// OverdueAfter is how long a payment can be pending before it is shown as overdue.
const OverdueAfter = 48 * time.Hour

// Overdue counts a scope's overdue payments. The connection may be zero.
func (s *Service) Overdue(ctx context.Context, scope payment.Scope, c payment.ConnectionID) (n int, err error) {
	err = s.DB.Pool.QueryRow(ctx, `SELECT count(*) FROM payments WHERE tenant_id = $1 AND live = $2 AND kind = 'payment' AND merged_into IS NULL
		AND status = 'pending' AND occurred_at < $3 AND (connection_id = $4) IS NOT FALSE`, scope.Tenant, scope.Live, s.Now().Add(-OverdueAfter), c).Scan(&n)
	return n, err
}

func (r *Run) scope() payment.Scope { return payment.Scope{Tenant: r.TenantID, Live: r.Live} }
