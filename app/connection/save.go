package connection

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

// MaxConnections is the most that a tenant can have in one mode.
const MaxConnections = 100

const maxName = 100

// ErrCurrency reports a currency field that names none.
var ErrCurrency = fault.Invalid("currency", lang.T("Give an ISO 4217 code, such as XOF or KES.", "Indiquez un code ISO 4217, comme XOF ou KES."))

// Changes are the parts of a connection that a user sets. What is nil or absent stays as it is.
type Changes struct {
	Name     *string
	Currency *string
	StartsAt *time.Time
	// Settings are merged into the present ones, and an empty value removes one.
	Settings provider.Settings
	// Simulated says that the settings are made up. Changing any setting later makes the connection a real one.
	Simulated bool
}

// Provider returns the provider that a user named.
func (s *Store) Provider(name string) (provider.Provider, error) {
	p, known := s.Providers.Find(payment.ProviderID(strings.ToLower(strings.TrimSpace(name))))
	if !known {
		choose := lang.T("Choose one of: %s.", "Choisissez parmi : %s.")
		return nil, fault.Invalid("provider", choose.With(strings.Join(s.Providers.IDs(), ", ")))
	}
	return p, nil
}

// Create connects a provider account, or revives the deleted connection of that account. It calls no provider.
// The currency defaults to the tenant's, if the provider takes it.
func (s *Store) Create(ctx context.Context, scope payment.Scope, providerID string, changes Changes) (*Connection, error) {
	p, err := s.Provider(providerID)
	if err != nil {
		return nil, err
	}
	tenant, err := s.Tenants.Tenant(ctx, scope.Tenant)
	if err != nil {
		return nil, err
	}
	now := s.Now()
	c := &Connection{
		ID: id.New[payment.ConnectionID](), Scope: scope, Provider: p, StartsAt: now, CreatedAt: now,
		Account: provider.Account{Live: scope.Live, Currency: tenant.Currency, Country: tenant.Country},
	}
	if currencies := p.Spec().Currencies; len(currencies) > 0 && !slices.Contains(currencies, tenant.Currency) {
		c.Account.Currency = currencies[0]
	}
	if err := s.apply(c, changes); err != nil {
		return nil, err
	}
	err = s.inTurn(ctx, tenant, func(tx *gorm.DB) error {
		var count int64
		if err := inScope(tx, scope).Count(&count).Error; err != nil {
			return err
		}
		if count >= MaxConnections {
			return fault.Conflict("", lang.T("A shop can have at most %d connections.", "Une boutique peut avoir au plus %d connexions.").With(MaxConnections))
		}
		holders, err := s.holders(tx, tenant, c)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(holders, func(row connectionRow) bool { return row.TenantID == scope.Tenant })
		if i < 0 {
			return errors.Join(s.save(tx, c), s.addURL(tx, c.ID))
		}
		if c.ID, c.CreatedAt = holders[i].ID, holders[i].CreatedAt; changes.StartsAt == nil {
			c.StartsAt = holders[i].StartsAt
		}
		return s.save(tx, c)
	})
	if err != nil {
		return nil, err
	}
	s.cache.forget(c.ID)
	return s.Get(ctx, scope, c.ID)
}

// Update changes a connection.
func (s *Store) Update(ctx context.Context, scope payment.Scope, connection payment.ConnectionID, changes Changes) (*Connection, error) {
	tenant, err := s.Tenants.Tenant(ctx, scope.Tenant)
	if err != nil {
		return nil, err
	}
	err = s.inTurn(ctx, tenant, func(tx *gorm.DB) error {
		var row connectionRow
		if err := inScope(tx, scope).Clauses(database.ForUpdate).Take(&row, "id = ?", connection).Error; err != nil {
			return database.Found(err)
		}
		c, err := s.open(row, tenant)
		if err != nil {
			return err
		}
		if err := s.apply(c, changes); err != nil {
			return err
		}
		if _, err := s.holders(tx, tenant, c); err != nil {
			return err
		}
		return s.save(tx, c)
	})
	if err != nil {
		return nil, err
	}
	s.cache.forget(connection)
	return s.Get(ctx, scope, connection)
}

// apply checks changes and makes them to c.
func (s *Store) apply(c *Connection, changes Changes) (err error) {
	if changes.Name != nil {
		if c.Name, err = fault.Line("name", *changes.Name, maxName); err != nil {
			return err
		}
	}
	if changes.StartsAt != nil {
		c.StartsAt = *changes.StartsAt
	}
	if changes.Currency != nil {
		if c.Account.Currency, err = payment.ParseCurrency(*changes.Currency); err != nil {
			return ErrCurrency
		}
	}
	if allowed := c.Spec().Currencies; len(allowed) > 0 && !slices.Contains(allowed, c.Account.Currency) {
		return fault.Invalid("currency", lang.T("%s takes only %v.", "%s n’accepte que %v.").With(c.Spec().Name, allowed))
	}
	settings, err := s.mergeSettings(c, changes.Settings)
	if err != nil {
		return err
	}
	if c.Scope.Live && c.Spec().API.IsSandbox(settings[provider.BaseURL]) {
		return fault.Invalid("settings."+provider.BaseURL, lang.T(
			"This is the provider’s test address, where payments are not real. A live connection needs its live address.",
			"C’est l’adresse de test du fournisseur, où les paiements sont fictifs. Une connexion réelle demande son adresse de production."))
	}
	c.Simulated = changes.Simulated || c.Simulated && maps.Equal(settings, c.Account.Settings)
	c.Account.Settings = settings
	if checker, ok := c.Provider.(provider.Checker); ok {
		return checker.Check(c.Account)
	}
	return nil
}

func (s *Store) mergeSettings(c *Connection, changes provider.Settings) (provider.Settings, error) {
	merged := provider.Settings{}
	maps.Copy(merged, c.Account.Settings)
	maps.Copy(merged, changes)
	settings, err := provider.CleanSettings("settings", c.Spec().Fields, merged)
	if err != nil {
		return nil, err
	}
	redirected := false
	for _, field := range c.Spec().Fields {
		name, value := "settings."+field.Name, settings[field.Name]
		if value == "" || value == c.Account.Settings[field.Name] {
			continue
		}
		switch field.Type {
		case provider.FieldURL:
			if settings[field.Name], err = s.Guard.CheckURL(name, value, c.Scope.Live); err != nil {
				return nil, err
			}
			redirected = true
		case provider.FieldCertificate:
			if _, err := s.Guard.Client(outbound.Options{Certificates: value}); err != nil {
				return nil, fault.Invalid(name, lang.T("Paste a certificate in PEM form.", "Collez un certificat au format PEM."))
			}
			redirected = true
		default:
		}
	}
	// Someone who may edit a connection, but does not know its secrets, must not be able to have them sent elsewhere.
	_, secrets := c.PublicSettings()
	for _, name := range secrets {
		if _, entered := changes[name]; redirected && !entered {
			return nil, fault.Invalid("settings."+name, lang.T(
				"Enter this again: stored credentials are not sent to a new address.",
				"Saisissez-le à nouveau : les identifiants enregistrés ne sont pas envoyés à une nouvelle adresse."))
		}
	}
	return settings, nil
}

// inTurn runs a transaction during which no other can change the organisation's connections.
func (s *Store) inTurn(ctx context.Context, tenant tenants.Tenant, work func(*gorm.DB) error) error {
	return s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(1, hashtext(?))`, tenant.Organisation.String()).Error; err != nil {
			return err
		}
		var stays bool
		if err := tx.Raw(`SELECT organisation_id = ? FROM tenants WHERE id = ?`, tenant.Organisation, tenant.ID).Scan(&stays).Error; err != nil {
			return err
		}
		if !stays {
			return fault.Conflict("", lang.T("The shop has just been handed over. Try again.", "La boutique vient d’être transférée. Réessayez."))
		}
		return work(tx)
	})
}

func (s *Store) fingerprints(c *Connection) [][]byte {
	var fingerprints [][]byte
	for _, account := range c.Provider.Accounts(c.Account.Settings) {
		if account != "" {
			fingerprints = append(fingerprints, s.Box.Fingerprint(fmt.Sprintf("%s %t %s", c.Spec().ID, c.Scope.Live, account)))
		}
	}
	return fingerprints
}

// holders returns the organisation's deleted connections of c's account, the latest first. If another connection
// still has that account it fails: each would announce the same payments.
func (s *Store) holders(tx *gorm.DB, tenant tenants.Tenant, c *Connection) ([]connectionRow, error) {
	var rows []connectionRow
	err := tx.Where(`id <> ? AND id IN (SELECT connection_id FROM connection_accounts WHERE fingerprint IN ?)
		AND tenant_id IN (SELECT id FROM tenants WHERE organisation_id = ?)`, c.ID, s.fingerprints(c), tenant.Organisation).
		Order("deleted_at DESC NULLS FIRST").Find(&rows).Error
	if err == nil && len(rows) > 0 && rows[0].DeletedAt == nil {
		return nil, fault.Conflict("settings", lang.T(
			"Your organisation has already connected this account.", "Votre organisation a déjà connecté ce compte."))
	}
	return rows, err
}

func (s *Store) save(tx *gorm.DB, c *Connection) error {
	row, err := s.seal(c)
	if err != nil {
		return err
	}
	err = errors.Join(tx.Save(&row).Error, tx.Exec(`DELETE FROM connection_accounts WHERE connection_id = ?`, c.ID).Error)
	for _, fingerprint := range s.fingerprints(c) {
		err = errors.Join(err, tx.Exec(`INSERT INTO connection_accounts SELECT ?, ? ON CONFLICT DO NOTHING`, c.ID, fingerprint).Error)
	}
	return err
}
