package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// maxLifetime is the furthest deadline: within the time for which payments are kept.
const maxLifetime = 366 * 24 * time.Hour

// Terms are what a merchant registers.
type Terms struct {
	TransactionID string
	Reference     string
	Amount        int64
	Currency      string
	ExpiresAt     time.Time
	Details       provider.Settings
	Metadata      json.RawMessage
}

// Register records a payment that the merchant has started, and applies the callbacks that were waiting for it.
// It calls no provider. A repeat returns the same payment; other terms are a conflict.
func (l *Ledger) Register(ctx context.Context, c *connection.Connection, terms Terms) (payment.Payment, error) {
	ids, registration, err := l.prepare(c, terms)
	if err != nil {
		return payment.Payment{}, err
	}
	var registered payment.Payment
	err = l.Update(ctx, c.Book(), []payment.Observation{ids}, func(tx *Tx, book *payment.Book) error {
		id, err := book.Register(&ids, registration)
		if errors.Is(err, payment.ErrOtherTerms) {
			return fault.Conflict("", lang.T(
				"This payment is already registered with another reference, amount, currency, details or metadata.",
				"Ce paiement est déjà enregistré avec une autre référence, un autre montant ou d’autres détails."))
		}
		if err := errors.Join(err, tx.placeWaiting(c.Book(), &ids)); err != nil {
			return err
		}
		registered, _ = book.Payment(id)
		return nil
	})
	return registered, err
}

func (l *Ledger) prepare(c *connection.Connection, terms Terms) (ids payment.Observation, r payment.Registration, err error) {
	now := l.Now().UTC().Truncate(time.Microsecond)
	r = payment.Registration{At: now, Deadline: terms.ExpiresAt.UTC().Truncate(time.Microsecond)}
	if terms.ExpiresAt.IsZero() {
		r.Deadline = now.Add(payment.DefaultLifetime)
	} else if r.Deadline.Sub(now).Abs() > maxLifetime {
		return ids, r, fault.Invalid("expires_at", lang.T("Give a time within a year of now.", "Indiquez une date à moins d’un an d’aujourd’hui."))
	}
	if r.Price.Minor = terms.Amount; terms.Amount <= 0 || terms.Amount > payment.MaxMinor {
		return ids, r, fault.Invalid("amount", lang.T("Give a whole number of minor units above zero.", "Indiquez un nombre entier d’unités mineures, supérieur à zéro."))
	}
	if r.Price.Currency, err = payment.ParseCurrency(terms.Currency); err != nil {
		return ids, r, connection.ErrCurrency
	}
	var fits bool
	if r.Metadata, fits = payment.CleanMetadata(terms.Metadata); !fits {
		return ids, r, fault.Invalid("metadata", lang.T("Give a JSON object of at most %d KB and %d levels.",
			"Indiquez un objet JSON d’au plus %d Ko et %d niveaux.").With(payment.MaxMetadata>>10, payment.MaxNesting))
	}
	request, err := providerTerms(c, terms)
	if err != nil {
		return ids, r, err
	}
	r.Reference, r.Echo = request.Reference, request.Echo
	ids = payment.Observation{Kind: payment.KindPayment, Aliases: request.Aliases}
	ids.TransactionID, ids.Reference = request.TransactionID, request.Reference
	if request.TransactionID != "" && (ids.Clean() != nil || ids.TransactionID == "") {
		return ids, r, fault.Invalid("transaction_id", lang.T("This is a placeholder, not an id.", "Ceci est une valeur de remplissage, pas un identifiant."))
	}

	details, err := json.Marshal(request.Details)
	if len(request.Details) > 0 {
		r.Details = l.Box.Seal(details, c.ID)
	}
	r.Terms = payment.Digest(fmt.Sprintf("%q %v %s %s", c.Spec().Rules.ReferenceKey(r.Reference), r.Price, details, canonical(r.Metadata)))
	return ids, r, err
}

// providerTerms checks the part of a registration that depends on the provider.
func providerTerms(c *connection.Connection, terms Terms) (r provider.Registration, err error) {
	spec := c.Spec().Registration
	transactionID, err := fault.Line("transaction_id", terms.TransactionID, payment.MaxText)
	if err != nil {
		return r, err
	}
	r.TransactionID = payment.TransactionID(transactionID)
	if r.Reference, err = fault.Line("reference", terms.Reference, payment.MaxText); err != nil {
		return r, err
	} else if r.Reference == "" {
		return r, fault.Required("reference")
	}
	if r.Details, err = provider.CleanSettings("details", spec.Details, terms.Details); err != nil {
		return r, err
	}
	if registrar, ok := c.Provider.(provider.Registrar); ok {
		if err := registrar.Register(c.Account, &r); err != nil {
			return r, err
		}
	}
	if spec.NeedsID && r.TransactionID == "" {
		return r, fault.Invalid("transaction_id", lang.T("%s needs it: give the payment’s %s.",
			"%s en a besoin : indiquez le %s du paiement.").With(c.Spec().Name, spec.IDName))
	}
	return r, nil
}

// canonical writes valid JSON with its members sorted, so that their order is no part of the terms.
func canonical(text json.RawMessage) []byte {
	var value any
	_ = json.Unmarshal(text, &value)
	sorted, _ := json.Marshal(value)
	return sorted
}

// placeWaiting applies, oldest first, the unplaced callbacks that a registration names.
func (tx *Tx) placeWaiting(c payment.Connection, ids *payment.Observation) error {
	var waiting []*Entry
	database.Collect(tx.SQL, &waiting, func(row pgx.CollectableRow) (*Entry, error) {
		e := &Entry{Connection: c, Callback: Callback{ConnectionID: c.ID, State: Applied}}
		return e, row.Scan(&e.Callback.ID, &e.Callback.ReceivedAt, &e.Callback.Type, &e.Callback.Status, &e.Callback.VerifiedBy, &e.Observation)
	}, `SELECT DISTINCT ON (u.callback_id) c.id, c.received_at, c.type, c.status, c.verified_by, u.observation
		FROM (SELECT * FROM unplaced_observations WHERE connection_id = $1 AND key = ANY($2) OFFSET 0) u,
		LATERAL (SELECT * FROM callbacks WHERE connection_id = u.connection_id AND id = u.callback_id LIMIT 1) c ORDER BY u.callback_id`,
		c.ID, append(c.Rules.Keys(ids), c.Rules.ReferenceKey(ids.Reference)))
	if err := tx.SQL.Flush(tx.ctx); err != nil {
		return err
	}
	for _, e := range waiting {
		if _, err := tx.rerun(e); err != nil {
			return err
		}
	}
	return nil
}

// Query returns what a provider needs in order to look a payment up.
func (l *Ledger) Query(p *payment.Payment) (provider.Query, error) {
	query := provider.Query{
		Kind: p.Kind, TransactionID: p.TransactionID, Receipt: p.Receipt, Reference: p.OrderReference(), Price: p.Price(), Since: p.CreatedAt,
	}
	if p.Registration == nil || p.Registration.Details == nil {
		return query, nil
	}
	details, err := l.Box.Open(p.Registration.Details, p.Connection)
	if err != nil {
		return query, fmt.Errorf("open the details of %s: %w", p.ID, err)
	}
	return query, json.Unmarshal(details, &query.Details)
}

// Expects reports whether a payment has been registered under the reference and has not been paid.
func (l *Ledger) Expects(ctx context.Context, c payment.Connection, reference string) (bool, error) {
	found, err := l.payments(l.inScope(ctx, c.Scope).Where(
		`reference_key = ? AND reference_key <> '' AND connection_id = ? AND status NOT IN ('succeeded', 'reversed')`,
		payment.FoldReference(payment.CleanText(reference)), c.ID).Order("created_at DESC").Limit(maxAttempts))
	for _, p := range found {
		if p.Registration != nil && !p.Registration.Borrowed && !p.Paid() {
			return true, nil
		}
	}
	return false, err
}
