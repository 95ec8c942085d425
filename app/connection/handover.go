package connection

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/tenants"
)

// Admit refuses a tenant's move to an organisation that has already connected one of its provider accounts. Until
// the transaction ends, neither organisation's connections can change.
func (s *Store) Admit(tx *gorm.DB, tenant tenants.Tenant, to tenants.OrganisationID) error {
	for _, organisation := range []string{min(tenant.Organisation.String(), to.String()), max(tenant.Organisation.String(), to.String())} {
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(1, hashtext(?))`, organisation).Error; err != nil {
			return err
		}
	}
	var twice []struct{ Provider, Shop string }
	err := tx.Raw(`SELECT ours.provider, t.name AS shop FROM connections ours
		JOIN connection_accounts a ON a.connection_id = ours.id
		JOIN connection_accounts b ON b.fingerprint = a.fingerprint
		JOIN connections theirs ON theirs.id = b.connection_id AND theirs.deleted_at IS NULL
		JOIN tenants t ON t.id = theirs.tenant_id AND t.organisation_id = ?
		WHERE ours.tenant_id = ? AND ours.deleted_at IS NULL LIMIT 1`, to, tenant.ID).Scan(&twice).Error
	if err != nil {
		return fmt.Errorf("compare provider accounts: %w", err)
	}
	if len(twice) == 0 {
		return nil
	}
	p, err := s.Provider(twice[0].Provider)
	if err != nil {
		return err
	}
	return fault.Conflict("organisation", lang.T(
		"Your shop “%s” has connected the same %s account as this one, so each payment would be announced twice. Delete one of the two connections first.",
		"Votre boutique « %s » a connecté le même compte %s que celle-ci : chaque paiement serait annoncé deux fois. Supprimez d’abord l’une des deux connexions.",
	).With(twice[0].Shop, p.Spec().Name))
}
