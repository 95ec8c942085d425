package tenants

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A small container has no zone files.

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Tenant is one shop.
type Tenant struct {
	ID           payment.TenantID
	Organisation OrganisationID `gorm:"column:organisation_id"`
	Name         string
	Country      string
	Currency     payment.Currency
	TimeZone     string
	Language     lang.Language
	CreatedAt    time.Time
}

var zones sync.Map // name → *time.Location

// Zone returns the time zone in which the tenant's days are counted. The zero Tenant's is UTC.
func (t Tenant) Zone() *time.Location {
	if zone, ok := zones.Load(t.TimeZone); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(t.TimeZone)
	if err != nil {
		return time.UTC // Stored names come from the table of countries, and all of those load.
	}
	zones.Store(t.TimeZone, zone)
	return zone
}

// Answers reports whether a search is for the tenant: its id, or part of its name whatever the case and accents.
func (t Tenant) Answers(search string) bool {
	part := bare(search)
	return search == t.ID.String() || part != "" && strings.Contains(bare(t.Name), part)
}

// Tenant loads a tenant.
func (s *Store) Tenant(ctx context.Context, tenant payment.TenantID) (Tenant, error) {
	var t Tenant
	if err := s.db.In(ctx).Take(&t, "id = ?", tenant).Error; err != nil {
		return Tenant{}, fmt.Errorf("load tenant %s: %w", tenant, database.Found(err))
	}
	return t, nil
}

// Any reports whether the installation has a tenant.
func (s *Store) Any(ctx context.Context) (some bool, err error) {
	err = s.db.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM tenants)`).Scan(&some)
	return some, err
}

// NewTenant describes a tenant that the operator creates.
type NewTenant struct {
	Name, Country, OwnerEmail string
	// Organisation is the one to join, in which case the owner owns this tenant only. If it is zero a new one is
	// made, and the owner owns all of it.
	Organisation OrganisationID
}

// Created is a new tenant and its secrets, which cannot be read again.
type Created struct {
	Tenant           Tenant
	TestKey, LiveKey string
	// PasswordToken is for [Store.SetPassword]. It is empty if the owner has proved the address.
	PasswordToken string
	// InvitationURL is set if an owner was invited and there is no mail to carry the link.
	InvitationURL string
}

// CreateTenant makes a tenant, its first two API keys and, if the address is new, its owner. It is for the
// operator: it trusts the organisation that it is given.
func (s *Store) CreateTenant(ctx context.Context, n NewTenant) (Created, error) {
	tenant, err := s.draft(n.Name, n.Country)
	if err != nil {
		return Created{}, err
	}
	email, err := cleanEmail("owner", n.OwnerEmail)
	if err != nil {
		return Created{}, err
	}
	tenant.Organisation = n.Organisation
	var created Created
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		var owner userRow
		// The update changes nothing: it is there to return, and lock, the user who has the address.
		err := tx.Raw(`INSERT INTO users (id, email, language, created_at) VALUES (?, ?, ?, ?)
			ON CONFLICT (email) DO UPDATE SET email = excluded.email RETURNING *`,
			id.New[UserID](), email, tenant.Language, tenant.CreatedAt).Scan(&owner).Error
		if err != nil {
			return err
		}
		if err := insertTenant(tx, &tenant, owner.ID); err != nil {
			return err
		}
		if created.PasswordToken, err = s.entrust(tx, owner, tenant); err != nil {
			return err
		}
		created.TestKey, created.LiveKey, err = s.firstKeys(tx, tenant)
		return err
	})
	if database.Violates(err, "tenants_organisation_id_fkey") {
		return Created{}, fault.Invalid("organisation", lang.T("No organisation has this id.", "Aucune organisation n’a cet identifiant."))
	}
	if err != nil {
		return Created{}, fmt.Errorf("create a tenant: %w", err)
	}
	created.Tenant = tenant
	return created, nil
}

func (s *Store) firstKeys(tx *gorm.DB, t Tenant) (test, live string, err error) {
	name := lang.T("First key", "Première clé").In(t.Language)
	if _, test, err = s.addTenantKey(tx, payment.Scope{Tenant: t.ID}, name); err != nil {
		return "", "", err
	}
	_, live, err = s.addTenantKey(tx, payment.Scope{Tenant: t.ID, Live: true}, name)
	return test, live, err
}

// draft checks what was typed and returns a tenant that has no organisation yet.
func (s *Store) draft(typedName, typedCountry string) (Tenant, error) {
	name, err := cleanName(typedName)
	if err != nil {
		return Tenant{}, err
	}
	country, err := ParseCountry(typedCountry)
	if err != nil {
		return Tenant{}, err
	}
	return Tenant{
		ID: id.New[payment.TenantID](), Name: name, CreatedAt: s.now(),
		Country: country.Code, Currency: country.Currency, TimeZone: country.TimeZone, Language: country.Language,
	}, nil
}

// insertTenant stores a tenant with its owner's membership, and makes its organisation if it has none.
func insertTenant(tx *gorm.DB, t *Tenant, owner UserID) (err error) {
	if t.Organisation.IsZero() {
		if t.Organisation, err = insertOrganisation(tx, t.Name, owner, t.CreatedAt); err != nil {
			return err
		}
		return tx.Create(t).Error
	}
	if err := tx.Create(t).Error; err != nil {
		return err
	}
	return insertMembership(tx, owner, t.Place(), Owner, t.CreatedAt)
}
