package ledger

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
)

// MaxRejected is how many rejected callbacks a connection keeps. Beyond it the oldest go.
const MaxRejected = 1000

// A CallbackState says what became of a callback.
type CallbackState string

// The states. A callback in one of the last four can be run again.
const (
	Applied    CallbackState = "applied"    // it reached its payment, as proof or as a hint
	Ignored    CallbackState = "ignored"    // it is not about a payment
	Held       CallbackState = "held"       // it waits for a look-up, a listing or a person
	Unplaced   CallbackState = "unplaced"   // it waits for its payment to be registered
	Unreadable CallbackState = "unreadable" // it is authentic, and could not be understood
	Rejected   CallbackState = "rejected"   // its signature or secret is wrong
)

// Settled reports whether nothing more can come of a callback in this state.
func (s CallbackState) Settled() bool { return s == Applied || s == Ignored }

// A CallbackReason explains a state. A held callback's may also be a provider.Doubt.
type CallbackReason string

// The reasons.
const (
	ReasonWrongSignature CallbackReason = "wrong_signature"
	ReasonUnreadable     CallbackReason = "unreadable"
	ReasonNotAPayment    CallbackReason = "not_a_payment"
	ReasonTestMode       CallbackReason = "test_mode"
	ReasonRefused        CallbackReason = "validation_refused"
	ReasonNoLookUp       CallbackReason = "no_look_up"
	ReasonNotRegistered  CallbackReason = "not_registered"
)

// A Callback is the record of one request from a provider.
type Callback struct {
	ID           payment.CallbackID   `json:"id"`
	ConnectionID payment.ConnectionID `json:"connection"`
	TenantID     payment.TenantID     `json:"-"`
	Live         bool                 `json:"-"`
	PaymentID    payment.ID           `json:"payment,omitzero"`
	ReceivedAt   time.Time            `json:"received_at"`
	State        CallbackState        `json:"state" enum:"applied,ignored,held,unplaced,unreadable,rejected"`
	Reason       CallbackReason       `json:"reason,omitzero"`
	Detail       string               `json:"detail,omitzero"`
	Type         string               `json:"type,omitzero" doc:"The provider's own name for it."`
	Status       payment.Status       `json:"status,omitzero" doc:"The status that it claims."`
	VerifiedBy   payment.Proof        `json:"verified_by,omitzero" doc:"Absent for a hint."`
	Duplicate    bool                 `json:"duplicate"`
	Request      []byte               `json:"-"` // sealed; lists leave it out
}

// An Entry is a callback with what was made of it.
type Entry struct {
	Connection  payment.Connection
	Callback    Callback
	Observation *payment.Observation // cleaned, or nil
	Notice      *payment.Notice
}

// outcomeColumns are those that running a callback again may change, after its key.
var outcomeColumns = database.Columns[*Callback]{
	database.Col("connection_id", "uuid", func(c *Callback) payment.ConnectionID { return c.ConnectionID }),
	database.Col("id", "uuid", func(c *Callback) payment.CallbackID { return c.ID }),
	database.Col("payment_id", "uuid", func(c *Callback) payment.ID { return c.PaymentID }),
	database.Col("duplicate", "bool", func(c *Callback) bool { return c.Duplicate }),
	database.Col("state", "text", func(c *Callback) string { return string(c.State) }),
	database.Col("reason", "text", func(c *Callback) string { return string(c.Reason) }),
	database.Col("detail", "text", func(c *Callback) string { return c.Detail }),
	database.Col("type", "text", func(c *Callback) string { return c.Type }),
	database.Col("status", "text", func(c *Callback) string { return string(c.Status) }),
	database.Col("verified_by", "text", func(c *Callback) string { return string(c.VerifiedBy) }),
}

var callbackColumns = append(outcomeColumns[:len(outcomeColumns):len(outcomeColumns)],
	database.Col("tenant_id", "uuid", func(c *Callback) payment.TenantID { return c.TenantID }),
	database.Col("live", "bool", func(c *Callback) bool { return c.Live }),
	database.Col("received_at", "timestamptz", func(c *Callback) time.Time { return c.ReceivedAt }),
	database.Col("request", "bytea", func(c *Callback) []byte { return c.Request }),
)

var (
	insertCallbacks = callbackColumns.Insert("callbacks")
	updateCallbacks = outcomeColumns.Update("callbacks", 2)
)

// record applies an entry and returns its callback as it is to be stored.
func (tx *Tx) record(e *Entry) (*Callback, error) {
	callback := e.Callback
	if e.Notice != nil {
		if err := tx.passOn(e); err != nil {
			return nil, err
		}
	}
	o := e.Observation
	if o == nil {
		return &callback, nil
	}

	heardAt := callback.ReceivedAt
	if !callback.PaymentID.IsZero() {
		heardAt = time.Time{} // It was counted when it first came.
	}
	book := tx.shelf(e.Connection).book
	outcome := book.Apply(o, heardAt)
	callback.PaymentID, callback.Duplicate = outcome.Payment, callback.Duplicate || outcome.Duplicate
	switch p, placed := book.Payment(outcome.Payment); {
	case !placed && callback.State != Held:
		callback.State, callback.Reason = Unplaced, ReasonNotRegistered
		return &callback, tx.setAside(e)
	case placed && callback.State == Held && p.Reported.Status.Final() && !p.Reported.Status.Before(o.Status):
		callback.State, callback.Reason = Applied, "" // It claims nothing that is not already proven.
	}
	return &callback, nil
}

// keep stores new callbacks, and drops the oldest rejected ones of each connection that now has too many.
func (tx *Tx) keep(callbacks []*Callback) {
	callbackColumns.Queue(tx.SQL, insertCallbacks, callbacks)
	var trimmed []payment.ConnectionID
	for _, c := range callbacks {
		if c.State == Rejected && !slices.Contains(trimmed, c.ConnectionID) {
			trimmed = append(trimmed, c.ConnectionID)
			tx.SQL.Queue(`DELETE FROM callbacks WHERE ctid = ANY(ARRAY(SELECT ctid FROM callbacks
				WHERE connection_id = $1 AND state = ANY('{rejected}') ORDER BY state DESC, id DESC OFFSET $2))`, c.ConnectionID, MaxRejected)
		}
	}
}

// passOn makes a notice's event, unless the same body has been passed on before.
func (tx *Tx) passOn(e *Entry) error {
	var fresh []bool
	database.Collect(tx.SQL, &fresh, pgx.RowTo[bool], `INSERT INTO notices VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true`,
		e.Connection.ID, payment.Digest(string(e.Notice.Body)), tx.Now)
	if err := tx.SQL.Flush(tx.ctx); err != nil || len(fresh) == 0 {
		return err
	}
	return Notify(tx, payment.NewEnvelope(e.Connection.Scope, payment.ProviderNotice, tx.Now, e.Notice))
}

// setAside keeps an unplaced observation where a registration will find it.
func (tx *Tx) setAside(e *Entry) error {
	keys := e.Connection.Rules.Keys(e.Observation)
	if e.Observation.Placement == payment.PlaceByReference && e.Observation.Reference != "" {
		keys = append(keys, e.Connection.Rules.ReferenceKey(e.Observation.Reference))
	}
	encoded, err := json.Marshal(e.Observation)
	tx.SQL.Queue(`INSERT INTO unplaced_observations SELECT $1, unnest($2::text[]), $3, $4 ON CONFLICT DO NOTHING`,
		e.Connection.ID, keys, e.Callback.ID, encoded)
	return err
}

// rerun applies an entry whose callback is already stored.
func (tx *Tx) rerun(e *Entry) (*Callback, error) {
	tx.SQL.Queue(`DELETE FROM unplaced_observations WHERE callback_id = $1`, e.Callback.ID)
	callback, err := tx.record(e)
	if err == nil {
		outcomeColumns.Queue(tx.SQL, updateCallbacks, []*Callback{callback})
	}
	return callback, err
}

// settleHeldCallbacks stops holding the callbacks of payments whose outcome the provider has now given.
func (tx *Tx) settleHeldCallbacks() {
	var answered []payment.ID
	for _, change := range tx.Changes {
		before, after := change.Before, change.After
		if before != nil && before.Heard.Count > 0 &&
			(before.Reported != after.Reported || before.Hinted != "" && (after.Hinted == "" || !after.MergedInto.IsZero())) {
			answered = append(answered, after.ID)
		}
	}
	if len(answered) > 0 {
		tx.SQL.Queue(`UPDATE callbacks SET state = 'applied', reason = '' WHERE payment_id = ANY($1) AND (state = 'held') IS TRUE`, answered)
	}
}
