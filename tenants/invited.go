package tenants

import (
	"context"

	"gorm.io/gorm"
)

// SignUpInvited is [Store.SignUp] for someone whom the operator invited, whether or not sign-up is open. spend uses
// up the invitation in the same transaction.
func (s *Store) SignUpInvited(ctx context.Context, n NewAccount, spend func(*gorm.DB) error) (Session, error) {
	tenant, err := s.draft(n.Name, n.Country)
	if err != nil {
		return Session{}, err
	}
	return s.Register(ctx, NewUser{Email: n.Email, Password: n.Password, Language: tenant.Language}, func(tx *gorm.DB, owner User) error {
		if err := spend(tx); err != nil {
			return err
		}
		return insertTenant(tx, &tenant, owner.ID)
	})
}
