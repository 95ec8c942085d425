package tenants

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// MaxTenants is the most that an organisation can add for itself, or be handed.
const MaxTenants = 1000

func tenantsOf(db *gorm.DB, organisation OrganisationID) *gorm.DB {
	return db.Model(&Tenant{}).Where("organisation_id = ?", organisation)
}

func roomForTenant(tx *gorm.DB, organisation OrganisationID) error {
	return roomFor(tenantsOf(tx, organisation), MaxTenants, lang.T(
		"An organisation can have at most %d shops.", "Une organisation peut avoir au plus %d boutiques."))
}

// TenantsOf lists an organisation's tenants, oldest first.
func (s *Store) TenantsOf(ctx context.Context, organisation OrganisationID) ([]Tenant, error) {
	var all []Tenant
	if err := tenantsOf(s.db.In(ctx), organisation).Order("id").Find(&all).Error; err != nil {
		return nil, fmt.Errorf("list the tenants of %s: %w", organisation, err)
	}
	return all, nil
}

// TenantAt loads a tenant. Another organisation's is not found.
func (s *Store) TenantAt(ctx context.Context, place Place) (Tenant, error) {
	return tenantAt(s.db.In(ctx), place)
}

func tenantAt(db *gorm.DB, place Place) (t Tenant, err error) {
	err = tenantsOf(db, place.Organisation).Take(&t, "id = ?", place.Tenant).Error
	return t, database.Found(err)
}

// An Addition describes a tenant that an organisation creates for itself.
type Addition struct {
	// Organisation is zero for a new one, which the actor then owns.
	Organisation  OrganisationID
	Name, Country string
	Language      string // by default the country's
	Owner         string // an address to invite as the owner of this tenant alone, if any
	WithKeys      bool
	// Furnish, if set, adds the tenant's first settings. If it fails, no tenant is made.
	Furnish func(*gorm.DB, Tenant) error
}

// AddTenant makes a tenant, which the organisation's members reach in the roles that they have.
func (s *Store) AddTenant(ctx context.Context, by Actor, a Addition) (Created, error) {
	tenant, err := s.draft(a.Name, a.Country)
	if err != nil {
		return Created{}, err
	}
	if a.Language != "" {
		if tenant.Language, err = parseTenantLanguage(a.Language); err != nil {
			return Created{}, err
		}
	}
	if a.Owner != "" {
		if a.Owner, err = cleanEmail("owner", a.Owner); err != nil {
			return Created{}, err
		}
	}
	if a.Organisation.IsZero() { // This is a sign-up by another door.
		if open, err := s.SignUpOpen(ctx); err != nil || !open {
			return Created{}, cmp.Or(err, error(ErrSignUpClosed))
		}
	}
	created := Created{Tenant: tenant}
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) (err error) {
		if created.Tenant.Organisation, err = s.receiver(tx, by, a.Organisation, tenant.Name); err != nil {
			return err
		}
		tenant = created.Tenant
		if err := nameIsFree(tx, tenant); err != nil {
			return err
		}
		if err := tx.Create(&tenant).Error; err != nil {
			return err
		}
		if a.WithKeys {
			if created.TestKey, created.LiveKey, err = s.firstKeys(tx, tenant); err != nil {
				return err
			}
		}
		if a.Furnish != nil {
			if err := a.Furnish(tx, tenant); err != nil {
				return err
			}
		}
		if err := s.audit(tx, tenant.Place(), by, Entry{Action: "shop.create", Subject: tenant.Name}); err != nil || a.Owner == "" {
			return err
		}
		created.InvitationURL, err = s.invite(tx, by, a.Owner, Owner, tenant.Place())
		return err
	})
	if err != nil {
		return Created{}, fmt.Errorf("add a tenant: %w", err)
	}
	return created, nil
}

// receiver locks and returns an organisation to which the actor may add a tenant: the one given, or a new one.
func (s *Store) receiver(tx *gorm.DB, by Actor, organisation OrganisationID, name string) (OrganisationID, error) {
	if organisation.IsZero() {
		return s.firstOrganisation(tx, by.User, name)
	}
	if err := lockOrganisations(tx, organisation); err != nil {
		return organisation, err
	}
	if err := mayAdminister(tx, by, Place{Organisation: organisation}); err != nil {
		return organisation, err
	}
	return organisation, roomForTenant(tx, organisation)
}

// firstOrganisation makes one only for a user who owns none, or the limit on tenants would bind nobody.
func (s *Store) firstOrganisation(tx *gorm.DB, user UserID, name string) (OrganisationID, error) {
	if err := database.Changed(tx.Exec(`SELECT FROM users WHERE id = ? FOR NO KEY UPDATE`, user)); err != nil {
		return OrganisationID{}, err
	}
	var owned int64
	if err := tx.Table("memberships").Where("user_id = ? AND tenant_id IS NULL AND role = ?", user, Owner).Count(&owned).Error; err != nil {
		return OrganisationID{}, err
	}
	if owned > 0 {
		return OrganisationID{}, fault.Invalid("organisation", lang.T("Choose one of your organisations.", "Choisissez l’une de vos organisations."))
	}
	return insertOrganisation(tx, name, user, s.now())
}

// nameIsFree refuses a second shop of one name, which also makes a request that is sent twice harmless.
func nameIsFree(tx *gorm.DB, t Tenant) error {
	var same int64
	if err := tenantsOf(tx, t.Organisation).Where("lower(name) = lower(?) AND id <> ?", t.Name, t.ID).Count(&same).Error; err != nil || same == 0 {
		return err
	}
	return fault.Conflict("name", lang.T("The organisation already has a shop of this name.", "L’organisation a déjà une boutique de ce nom."))
}

// TenantChanges are the parts of a tenant that can change. What is nil stays as it is. Its country cannot: days
// already counted depend on the time zone.
type TenantChanges struct{ Name, Language *string }

// UpdateTenant changes a tenant.
func (s *Store) UpdateTenant(ctx context.Context, by Actor, place Place, changes TenantChanges) (t Tenant, err error) {
	err = s.administer(ctx, by, place, func(tx *gorm.DB) error {
		if t, err = tenantAt(tx, place); err != nil {
			return err
		}
		was := t
		if changes.Name != nil && *changes.Name != t.Name {
			if t.Name, err = cleanName(*changes.Name); err != nil {
				return err
			}
			if err := nameIsFree(tx, t); err != nil {
				return err
			}
		}
		if changes.Language != nil {
			if t.Language, err = parseTenantLanguage(*changes.Language); err != nil {
				return err
			}
		}
		if t == was {
			return nil
		}
		if err := tx.Exec(`UPDATE tenants SET name = ?, language = ? WHERE id = ?`, t.Name, t.Language, t.ID).Error; err != nil {
			return err
		}
		return s.audit(tx, place, by, Entry{Action: "shop.update", Subject: t.Name})
	})
	return t, err
}

func parseTenantLanguage(typed string) (lang.Language, error) {
	language := lang.Language(strings.ToLower(strings.TrimSpace(typed)))
	if language != lang.English && language != lang.French {
		return "", fault.Invalid("language", lang.T("Choose en or fr.", "Choisissez en ou fr."))
	}
	return language, nil
}
