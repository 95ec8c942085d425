// Package delivery carries events to merchants' endpoints: signed, retried, in order for each payment, and at
// least once.
package delivery

import (
	"context"
	"database/sql"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/task"
)

// MaxEndpoints is the most that a tenant can have in one mode.
const MaxEndpoints = 20

// SecretOverlap is how long the old secret goes on signing after a rotation.
const SecretOverlap = 24 * time.Hour

// EndpointID identifies an endpoint.
type EndpointID = id.ID[endpointType]

type endpointType struct{}

func (endpointType) Prefix() string { return "ep" }

// A Store reads and writes endpoints and deliveries.
type Store struct {
	db      *database.DB
	box     *secret.Box
	guard   *outbound.Guard
	queue   task.Reminders
	now     func() time.Time
	clients map[bool]*http.Client // by mode
}

// NewStore returns a Store.
func NewStore(db *database.DB, box *secret.Box, guard *outbound.Guard, queue task.Reminders, now func() time.Time) (*Store, error) {
	s := &Store{db: db, box: box, guard: guard, queue: queue, now: now, clients: map[bool]*http.Client{}}
	for _, live := range []bool{false, true} {
		client, err := guard.Client(outbound.Options{Live: live})
		if err != nil {
			return nil, err
		}
		s.clients[live] = client
	}
	s.clients[false].Transport = practice{s.clients[false].Transport}
	return s, nil
}

// An Endpoint is a URL of the merchant's that receives events.
type Endpoint struct {
	ID          EndpointID          `json:"id"`
	TenantID    payment.TenantID    `json:"-"`
	Live        bool                `json:"livemode"`
	URL         string              `json:"url"`
	EventTypes  []payment.EventType `json:"event_types" gorm:"serializer:json" nullable:"false" doc:"Empty for every type but provider.notice and alerts."`
	RetryDelays Schedule            `json:"retry_delays" gorm:"serializer:json" nullable:"false" doc:"Seconds between one try and the next."`
	Paused      bool                `json:"paused" doc:"A paused endpoint keeps its deliveries until it is resumed."`
	CreatedAt   time.Time           `json:"created_at"`

	Secret         []byte     `json:"-"` // sealed
	OldSecret      []byte     `json:"-"`
	OldSecretUntil *time.Time `json:"old_secret_until,omitzero" doc:"Until then, the secret before the last rotation signs too."`

	Failures     int        `json:"failures" doc:"Failed attempts since the last success."`
	Strikes      int        `json:"-"`
	LastFailure  Failure    `json:"last_failure,omitzero"`
	FailingSince *time.Time `json:"failing_since,omitzero"`
}

// Changes are the parts of an endpoint that a user sets. What is nil stays as it is.
type Changes struct {
	URL         *string
	EventTypes  *[]string
	RetryDelays *Schedule
	Paused      *bool
}

func endpointsOf(db *gorm.DB, scope payment.Scope) *gorm.DB {
	return db.Model(&Endpoint{}).Where("tenant_id = ? AND live = ? AND deleted_at IS NULL", scope.Tenant, scope.Live)
}

// Endpoint returns one of a scope's endpoints.
func (s *Store) Endpoint(ctx context.Context, scope payment.Scope, endpoint EndpointID) (Endpoint, error) {
	var e Endpoint
	err := endpointsOf(s.db.In(ctx), scope).Take(&e, "id = ?", endpoint).Error
	return e, database.Found(err)
}

// Endpoints returns a scope's endpoints, oldest first.
func (s *Store) Endpoints(ctx context.Context, scope payment.Scope) ([]Endpoint, error) {
	var endpoints []Endpoint
	err := endpointsOf(s.db.In(ctx), scope).Order("id").Find(&endpoints).Error
	return endpoints, err
}

// CreateEndpoint adds an endpoint, which receives the events made from now on.
func (s *Store) CreateEndpoint(ctx context.Context, scope payment.Scope, changes Changes) (Endpoint, error) {
	e := Endpoint{
		ID: id.New[EndpointID](), TenantID: scope.Tenant, Live: scope.Live, CreatedAt: s.now().UTC().Truncate(time.Microsecond),
		EventTypes: []payment.EventType{}, RetryDelays: DefaultSchedule(),
	}
	e.Secret = s.newSecret(e.ID)
	if changes.URL == nil {
		return e, fault.Required("url")
	}
	if err := s.apply(&e, changes); err != nil {
		return e, err
	}
	return e, s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		var count int64
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(2, hashtext(?))`, scope.Tenant.String()).Error; err != nil {
			return err
		}
		if err := endpointsOf(tx, scope).Count(&count).Error; err != nil {
			return err
		}
		if count >= MaxEndpoints {
			return fault.Conflict("", lang.T("A shop can have at most %d endpoints.", "Une boutique peut avoir au plus %d destinations.").With(MaxEndpoints))
		}
		return tx.Create(&e).Error
	})
}

// UpdateEndpoint changes an endpoint. A new URL, like resuming, is a fresh start: what waits for a retry is sent now.
func (s *Store) UpdateEndpoint(ctx context.Context, scope payment.Scope, endpoint EndpointID, changes Changes) (Endpoint, error) {
	return s.change(ctx, scope, endpoint, func(tx *gorm.DB, e *Endpoint) error {
		was := *e
		if err := s.apply(e, changes); err != nil {
			return err
		}
		if e.URL == was.URL && (e.Paused || !was.Paused) {
			return nil
		}
		e.Failures, e.Strikes, e.LastFailure, e.FailingSince = 0, 0, "", nil
		return tx.Exec(`UPDATE deliveries SET due_at = @now WHERE id IN (SELECT id FROM deliveries
			WHERE endpoint_id = @endpoint AND again AND due_at > @now FOR UPDATE SKIP LOCKED)`,
			sql.Named("endpoint", e.ID), sql.Named("now", s.now())).Error
	})
}

// RotateSecret gives an endpoint a new secret. For [SecretOverlap] each delivery carries a signature by both.
func (s *Store) RotateSecret(ctx context.Context, scope payment.Scope, endpoint EndpointID) (Endpoint, error) {
	return s.change(ctx, scope, endpoint, func(_ *gorm.DB, e *Endpoint) error {
		e.Secret, e.OldSecret, e.OldSecretUntil = s.newSecret(e.ID), e.Secret, new(s.now().UTC().Add(SecretOverlap))
		return nil
	})
}

// DeleteEndpoint removes an endpoint and supersedes what it had not received. The events stay in the feed.
func (s *Store) DeleteEndpoint(ctx context.Context, scope payment.Scope, endpoint EndpointID) error {
	return s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := database.Changed(endpointsOf(tx, scope).Where("id = ?", endpoint).Update("deleted_at", s.now())); err != nil {
			return err
		}
		return tx.Exec(`UPDATE deliveries SET state = 'superseded', due_at = NULL
			WHERE tenant_id = ? AND live = ? AND state IN ('pending', 'dead') AND endpoint_id = ?`, scope.Tenant, scope.Live, endpoint).Error
	})
}

func (s *Store) change(ctx context.Context, scope payment.Scope, endpoint EndpointID, change func(*gorm.DB, *Endpoint) error) (Endpoint, error) {
	var e Endpoint
	err := s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := endpointsOf(tx, scope).Clauses(database.ForUpdate).Take(&e, "id = ?", endpoint).Error; err != nil {
			return database.Found(err)
		}
		if err := change(tx, &e); err != nil {
			return err
		}
		return tx.Save(&e).Error
	})
	if err == nil {
		s.queue.Now(task.Deliver, e.ID)
	}
	return e, err
}

func (s *Store) apply(e *Endpoint, changes Changes) (err error) {
	if changes.URL != nil {
		if e.URL, err = s.guard.CheckURL("url", *changes.URL, e.Live); err != nil {
			return err
		}
	}
	if changes.EventTypes != nil {
		if e.EventTypes, err = ParseEventTypes("event_types", *changes.EventTypes); err != nil {
			return err
		}
	}
	if changes.RetryDelays != nil {
		if err := changes.RetryDelays.check(); err != nil {
			return err
		}
		e.RetryDelays = append(Schedule{}, *changes.RetryDelays...)
	}
	if changes.Paused != nil {
		e.Paused = *changes.Paused
	}
	return nil
}

// ParseEventTypes reads a list of event types, dropping repeats.
func ParseEventTypes(field string, names []string) ([]payment.EventType, error) {
	types := []payment.EventType{}
	for _, name := range names {
		kind := payment.EventType(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(payment.EventTypes(), kind) {
			return nil, fault.Invalid(field, lang.T("%.40q is not one of %v.", "%.40q ne fait pas partie de %v.").With(name, payment.EventTypes()))
		}
		if !slices.Contains(types, kind) {
			types = append(types, kind)
		}
	}
	return types, nil
}

func (s *Store) newSecret(endpoint EndpointID) []byte {
	key := secret.NewKey()
	return s.box.Seal(key[:], endpoint)
}

// RevealSecret returns an endpoint's signing secret in the form that Standard Webhooks libraries take.
func (s *Store) RevealSecret(e Endpoint) (string, error) {
	key, err := s.box.Open(e.Secret, e.ID)
	if err != nil {
		return "", fmt.Errorf("open the secret of %s: %w", e.ID, err)
	}
	return "whsec_" + base64.StdEncoding.EncodeToString(key), nil
}
