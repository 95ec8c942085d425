package ui

import (
	"slices"

	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// teamRoutes that need only a session act on a record that need not be the current shop's. Package tenants
// decides who may, in the transaction that makes the change, and writes the audit log there.
func teamRoutes() []Route {
	return []Route{
		get("/shops", SignedIn, showPortfolio),
		get("/shops/search", SignedIn, searchShops),
		get("/shops/new", SignedIn, showNewShop),
		post("/shops/new", SignedIn, "shop.create", createShop),
		post("/shops/replay", SignedIn, "shops.replay", replayShops),
		get("/shops/progress", SignedIn, showShopsReplay),

		get("/team", tenants.Administer, showTeam),
		post("/team", tenants.Administer, "invitation.create", invite),
		post("/team/members/:id/role", SignedIn, "member.role", changeRole),
		post("/team/members/:id/remove", SignedIn, "member.remove", removeMember),
		post("/team/invitations/:id/withdraw", SignedIn, "invitation.withdraw", withdrawInvitation),

		get("/invitations/:token", Anyone, showInvitation),
		post("/invitations/:token", SignedIn, "invitation.accept", acceptInvitation),
		post("/invitations/:token/join", Anyone, "invitation.accept", joinByInvitation),

		get("/audit", tenants.Administer, showAudit),
		get("/settings", tenants.Administer, showShopSettings),
		post("/settings", tenants.Administer, "shop.update", updateShop),
		post("/settings/handover", tenants.Administer, "handover.offer", offerShop),

		get("/organisation/:id", SignedIn, showOrganisation),
		post("/organisation/:id", SignedIn, "organisation.rename", renameOrganisation),
		post("/organisation/:id/keys", SignedIn, "organisation.key.create", createOrganisationKey),
		post("/organisation/:id/keys/:key/revoke", SignedIn, "organisation.key.revoke", revokeOrganisationKey),
	}
}

// A roster is the people of a shop or of an organisation, as one reader may see them.
type roster struct {
	Members     []tenants.Member
	Invitations []tenants.Invitation
	// OwnsAll says that the reader administers the whole organisation, and not only the current shop.
	OwnsAll bool
}

func (r *request) roster(place tenants.Place) (team roster, err error) {
	if _, team.OwnsAll, err = r.administered(place.Organisation); err != nil {
		return team, err
	}
	if team.Members, err = r.Tenants.Memberships(r.ctx, place); err != nil {
		return team, err
	}
	team.Invitations, err = r.Tenants.Invitations(r.ctx, r.Session.User.ID, place)
	return team, err
}

// administered returns an organisation if the user administers all of it.
func (r *request) administered(organisation tenants.OrganisationID) (tenants.Organisation, bool, error) {
	all, err := r.Tenants.Administered(r.ctx, r.Session.User.ID)
	if i := slices.IndexFunc(all, func(o tenants.Organisation) bool { return o.ID == organisation }); i >= 0 {
		return all[i], true, nil
	}
	return tenants.Organisation{}, false, err
}

func showTeam(r *request) error {
	team, err := r.roster(r.Shop.Place())
	if err != nil {
		return err
	}
	return r.render(teamPage(r, team))
}

func invite(r *request) error {
	invitation := tenants.NewInvitation{
		Organisation: r.Shop.Organisation, Email: r.field("email"), Role: r.field("role"), Whole: r.field("reach") == "all",
		Tenants: []payment.TenantID{r.Shop.ID},
	}
	for _, shop := range r.fields("shops") {
		if tenant := id.Parse[payment.TenantID](shop); !slices.Contains(invitation.Tenants, tenant) {
			invitation.Tenants = append(invitation.Tenants, tenant)
		}
	}
	link, err := r.Tenants.Invite(r.ctx, r.actor(), invitation)
	if err != nil {
		return r.showAgain(err, showTeam)
	}
	return r.done("/team", r.invited(link))
}

func (r *request) invited(link string) string {
	if link == "" {
		return r.T("team.mailed", "Email", r.field("email"))
	}
	return r.T("team.link_made", "Email", r.field("email"))
}

func changeRole(r *request) error {
	membership := id.Parse[tenants.MembershipID](r.param("id"))
	return r.afterTeamChange(r.Tenants.ChangeRole(r.ctx, r.actor(), membership, r.field("role")), r.T("team.role_changed"))
}

func removeMember(r *request) error {
	return r.afterTeamChange(r.Tenants.RemoveMember(r.ctx, r.actor(), id.Parse[tenants.MembershipID](r.param("id"))), r.T("team.removed"))
}

func withdrawInvitation(r *request) error {
	return r.afterTeamChange(r.Tenants.Withdraw(r.ctx, r.actor(), id.Parse[tenants.InvitationID](r.param("id"))), r.T("team.withdrawn"))
}

func (r *request) afterTeamChange(err error, message string) error {
	if err != nil {
		return err
	}
	return r.done(r.next("/team"), message)
}

// afterChangeTo is where a change to a member leads. People who change their own role may lose the page.
func (r *request) afterChangeTo(m tenants.Member, page string) string {
	if m.User == r.Session.User.ID {
		return "/shops"
	}
	return page
}

func (r *request) roleOptions() (options []option) {
	for _, role := range tenants.Roles() {
		options = append(options, option{Value: string(role), Label: role.Title().In(r.Lang), Help: r.T("team.role." + string(role))})
	}
	return options
}

// shopsOf lists the shops of an organisation that the user administers, but for one.
func (r *request) shopsOf(organisation tenants.OrganisationID, except payment.TenantID) (options []option) {
	for _, shop := range r.Shops {
		if shop.Tenant.Organisation == organisation && shop.Tenant.ID != except && shop.Role.Can(tenants.Administer) {
			options = append(options, option{Value: shop.Tenant.ID.String(), Label: shop.Tenant.Name})
		}
	}
	return options
}

func (r *request) placeName(place tenants.Place, tenantName string) string {
	if place.Whole() {
		return r.T("team.all_shops")
	}
	return tenantName
}
