package api_test

import (
	"fmt"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestAnUnverifiedOwnerHasFiveInvitationsMailedAndCopiesTheRest(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t, apptest.NewMailbox(t).Option)
	shop := gw.Shop("SN")
	owner := tenants.Actor{User: shop.Visitor().Session.User.ID, Name: shop.Owner}
	for i := range 7 {
		apptest.Must(t, gw.DB.Gorm.Exec(`UPDATE users SET verified = ?`, i == 6).Error)
		link, err := gw.Tenants.Invite(t.Context(), owner, tenants.NewInvitation{
			Organisation: shop.Tenant.Organisation, Whole: true, Email: fmt.Sprint(i, "@example.com"), Role: string(tenants.Viewer),
		})
		apptest.Must(t, err)
		apptest.Equal(t, fmt.Sprint("a link to copy for invitation ", i+1), link != "", i == 5)
	}
}
