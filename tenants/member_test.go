package tenants_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// person returns the user at an address, whom it makes, with no password, if there is none.
func (w *world) person(email string) tenants.Actor {
	w.t.Helper()
	by := tenants.Actor{Name: email}
	w.ok(w.db.Gorm.Raw(`INSERT INTO users (id, email, language, created_at) VALUES (gen_random_uuid(), ?, 'en', now())
		ON CONFLICT (email) DO UPDATE SET email = excluded.email RETURNING id`, email).Row().Scan(&by.User))
	return by
}

// agency returns the owner of an organisation, its place and two shops.
func (w *world) agency() (boss tenants.Actor, whole, first, second tenants.Place) {
	w.t.Helper()
	first, boss = w.shop("boss@shop.example").Tenant.Place(), w.person("boss@shop.example")
	added, err := w.AddTenant(w.t.Context(), boss, tenants.Addition{Organisation: first.Organisation, Name: "Second", Country: "KE"})
	w.ok(err)
	return boss, tenants.Place{Organisation: first.Organisation}, first, added.Tenant.Place()
}

func invitationTo(place tenants.Place, email string, role tenants.Role) tenants.NewInvitation {
	return tenants.NewInvitation{
		Organisation: place.Organisation, Whole: place.Whole(), Tenants: []payment.TenantID{place.Tenant},
		Email: email, Role: string(role), Handover: role == "",
	}
}

func (w *world) invite(by tenants.Actor, place tenants.Place, email string, role tenants.Role) (token string) {
	w.t.Helper()
	link, err := w.Invite(w.t.Context(), by, invitationTo(place, email, role))
	w.ok(err)
	return path.Base(link)
}

func (w *world) hire(by tenants.Actor, place tenants.Place, email string, role tenants.Role) (tenants.Actor, tenants.MembershipID) {
	w.t.Helper()
	member := w.person(email)
	w.ok(w.Accept(w.t.Context(), member, w.invite(by, place, email, role)))
	return member, w.membership(member, place)
}

func (w *world) membership(of tenants.Actor, place tenants.Place) tenants.MembershipID {
	w.t.Helper()
	all, err := w.Memberships(w.t.Context(), place)
	w.ok(err)
	return all[slices.IndexFunc(all, func(m tenants.Member) bool { return m.User == of.User && m.Place == place })].ID
}

func (w *world) wantRoles(of tenants.Actor, want ...tenants.Role) {
	w.t.Helper()
	all, err := w.Reachable(w.t.Context(), of.User)
	w.ok(err)
	var got []tenants.Role
	for _, access := range all {
		got = append(got, access.Role)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("%s has the roles %v, want %v", of.Name, got, want)
	}
}

func TestRolesGrantWhatTheManualSays(t *testing.T) {
	t.Parallel()
	widening := []tenants.Permission{tenants.View, tenants.Export, tenants.Operate, tenants.Reconcile, tenants.Configure, tenants.Administer}
	for role, count := range map[tenants.Role]int{tenants.Owner: 6, tenants.Developer: 5, tenants.Finance: 4, tenants.Viewer: 1, "": 0} {
		for i, permission := range widening {
			if role.Can(permission) != (i < count) {
				t.Errorf("%q can %s: %v", role, permission, role.Can(permission))
			}
		}
	}
}

func TestMembersAreListedOnceInTheRoleThatCounts(t *testing.T) {
	w := newWorld(t)
	boss, whole, first, second := w.agency()
	w.hire(boss, whole, "awa@shop.example", tenants.Viewer)
	w.hire(boss, first, "awa@shop.example", tenants.Finance)
	w.hire(boss, second, "elsewhere@shop.example", tenants.Owner)
	w.ok(w.db.Gorm.Exec(`UPDATE users SET verified = true WHERE id = ?`, boss.User).Error)
	members, err := w.Members(t.Context(), first.Tenant)
	w.ok(err)
	var got []string
	for _, m := range members {
		got = append(got, fmt.Sprint(m.Email, " ", m.Role, " ", m.Verified, " ", m.Language))
	}
	if want := []string{"awa@shop.example finance false en", "boss@shop.example owner true fr"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInvitationTakesItsLinkAndItsAddress(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	boss, whole, first, second := w.agency()
	squatter := w.person("awa@shop.example")
	both := invitationTo(first, " Awa@Shop.example ", "Finance")
	both.Tenants = append(both.Tenants, second.Tenant)
	link, err := w.Invite(ctx, boss, both)
	w.ok(err)
	token := path.Base(link)
	w.wantRoles(squatter)

	_, err = w.Invite(ctx, boss, both)
	wantFault(t, err, fault.KindConflict, "email")
	wantFault(t, w.Accept(ctx, squatter, "guess"), fault.KindNotFound, "")
	wantFault(t, w.Accept(ctx, w.person("other@shop.example"), token), fault.KindForbidden, "")
	if _, err := w.Join(ctx, tenants.Actor{}, token, password, lang.French); !errors.Is(err, tenants.ErrEmailTaken) {
		t.Errorf("a link set the password of an account that exists: %v", err)
	}
	w.ok(w.Accept(ctx, squatter, token))
	w.wantRoles(squatter, tenants.Finance, tenants.Finance)
	wantFault(t, w.Accept(ctx, squatter, token), fault.KindNotFound, "")

	session, err := w.Join(ctx, tenants.Actor{}, w.invite(boss, whole, "new@shop.example", tenants.Viewer), password, lang.French)
	if w.ok(err); session.User.Verified {
		t.Error("a link that the inviter saw proved an address")
	}
	w.wantRoles(w.person("new@shop.example"), tenants.Viewer, tenants.Viewer)

	late := w.invite(boss, first, "late@shop.example", tenants.Viewer)
	w.wait(tenants.InvitationLife)
	wantFault(t, w.Accept(ctx, w.person("late@shop.example"), late), fault.KindNotFound, "")
	w.hire(boss, first, "late@shop.example", tenants.Viewer)
}

func TestOwnerOfOneShopTouchesNothingElse(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	boss, whole, first, second := w.agency()
	owner, _ := w.hire(boss, first, "owner@shop.example", tenants.Owner)
	_, next := w.hire(boss, second, "next@shop.example", tenants.Viewer)
	w.invite(boss, whole, "wide@shop.example", tenants.Owner)
	waiting, err := w.Invitations(ctx, owner.User, first)
	if w.ok(err); len(waiting) != 1 || waiting[0].Link != "" {
		t.Fatalf("the owner of one shop sees %+v", waiting)
	}
	last := func(_ any, err error) error { return err }
	both := invitationTo(first, "x@shop.example", tenants.Viewer)
	both.Tenants = append(both.Tenants, second.Tenant)
	_, _, keyErr := w.CreateOrganisationKey(ctx, owner, whole.Organisation, "Mine")
	for _, err := range []error{
		last(w.Invite(ctx, owner, invitationTo(whole, "x@shop.example", tenants.Viewer))),
		last(w.Invite(ctx, owner, both)),
		last(w.Invite(ctx, owner, invitationTo(first, "x@shop.example", ""))),
		last(w.AddTenant(ctx, owner, tenants.Addition{Organisation: whole.Organisation, Name: "Third", Country: "SN"})),
		last(w.UpdateTenant(ctx, owner, second, tenants.TenantChanges{Name: new("Mine")})),
		last(w.Invite(ctx, boss, invitationTo(tenants.Place{Organisation: whole.Organisation, Tenant: w.shop("z@shop.example").Tenant.ID}, "x@shop.example", tenants.Owner))),
		w.RemoveMember(ctx, owner, w.membership(boss, whole)),
		w.ChangeRole(ctx, owner, next, "owner"),
		w.Withdraw(ctx, owner, waiting[0].ID),
		w.RenameOrganisation(ctx, owner, whole.Organisation, "Mine"),
		keyErr,
	} {
		wantFault(t, err, fault.KindNotFound, "")
	}
	developer, _ := w.hire(owner, first, "developer@shop.example", tenants.Developer)
	wantFault(t, last(w.Invite(ctx, developer, invitationTo(first, "x@shop.example", tenants.Viewer))), fault.KindForbidden, "")
	if w.count("invitations") != 1 {
		t.Error("a refused invitation was stored")
	}
}

func TestRemovalEndsAccessAndTheInvitationsLeftBehind(t *testing.T) {
	w := newWorld(t)
	boss, whole, first, _ := w.agency()
	partner, wide := w.hire(boss, whole, "partner@shop.example", tenants.Owner)
	_, narrow := w.hire(boss, first, "partner@shop.example", tenants.Owner)
	alias := w.person("alias@shop.example")
	toAll, toShop := w.invite(partner, whole, alias.Name, tenants.Owner), w.invite(partner, first, alias.Name, tenants.Owner)
	gift := w.invite(partner, first, alias.Name, "")
	works := func(token string, want bool) {
		t.Helper()
		if _, err := w.Offer(t.Context(), token); (err == nil) != want {
			t.Errorf("got %v, want it to work: %v", err, want)
		}
	}
	w.ok(w.ChangeRole(t.Context(), boss, wide, "viewer"))
	w.wantRoles(partner, tenants.Owner, tenants.Viewer)
	works(toAll, false)
	works(gift, false)
	works(toShop, true)
	w.ok(errors.Join(w.RemoveMember(t.Context(), boss, narrow), w.RemoveMember(t.Context(), boss, wide)))
	w.wantRoles(partner)
	works(toShop, false)
}

func TestAnOrganisationAlwaysKeepsAnOwner(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	boss, whole, first, _ := w.agency()
	w.hire(boss, first, "owner@shop.example", tenants.Owner)
	own := w.membership(boss, whole)
	for _, err := range []error{w.RemoveMember(ctx, boss, own), w.ChangeRole(ctx, boss, own, "developer")} {
		if !errors.Is(err, tenants.ErrLastOwner) {
			t.Errorf("got %v", err)
		}
	}
	for round := range 12 {
		partner, theirs := w.hire(boss, whole, fmt.Sprintf("partner%d@shop.example", round), tenants.Owner)
		targets := [2]tenants.MembershipID{own, theirs}
		if round%2 == 0 {
			slices.Reverse(targets[:])
		}
		var race sync.WaitGroup
		var errs [2]error
		race.Go(func() { errs[0] = w.RemoveMember(ctx, boss, targets[0]) })
		race.Go(func() { errs[1] = w.ChangeRole(ctx, partner, targets[1], "viewer") })
		race.Wait()
		if (errs[0] == nil) == (errs[1] == nil) {
			t.Fatalf("round %d: %v", round, errs)
		}
		if left, _ := w.Administered(ctx, partner.User); len(left) > 0 {
			boss, own = partner, theirs
		}
		if left, _ := w.Administered(ctx, boss.User); len(left) != 1 {
			t.Fatalf("round %d left no owner", round)
		}
	}
}

func TestHandoverKeepsOnlyThoseWhomTheReceiverNames(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	boss, _, first, second := w.agency()
	owner, _ := w.hire(boss, first, "owner@shop.example", tenants.Owner)
	accountant, kept := w.hire(boss, first, "accountant@shop.example", tenants.Finance)
	intern, _ := w.hire(boss, first, "intern@shop.example", tenants.Viewer)
	roamer, roaming := w.hire(boss, first, "roamer@shop.example", tenants.Developer)
	w.hire(boss, second, roamer.Name, tenants.Developer)
	pending, token := w.invite(boss, first, "late@shop.example", tenants.Owner), w.invite(boss, first, owner.Name, "")

	consent := tenants.Consent{Keep: []tenants.MembershipID{kept, roaming}, Admit: func(*gorm.DB, tenants.Tenant, tenants.OrganisationID) error { return nil }}
	refused := func(by tenants.Actor, to tenants.OrganisationID, kind fault.Kind, field string) {
		t.Helper()
		consent := consent
		consent.Organisation = to
		_, err := w.TakeOver(ctx, by, token, consent)
		wantFault(t, err, kind, field)
	}
	refused(owner, tenants.OrganisationID{}, fault.KindInvalid, "keys")
	consent.Keys = tenants.KeepKeys
	refused(accountant, tenants.OrganisationID{}, fault.KindForbidden, "")
	refused(owner, w.shop("z@shop.example").Tenant.Organisation, fault.KindNotFound, "")
	wantFault(t, w.Accept(ctx, owner, token), fault.KindNotFound, "")
	w.wantRoles(boss, tenants.Owner, tenants.Owner)

	moved, err := w.TakeOver(ctx, owner, token, consent)
	if w.ok(err); moved.ID != first.Tenant || moved.Organisation == first.Organisation {
		t.Errorf("the tenant is %+v", moved)
	}
	w.wantRoles(boss, tenants.Owner)
	w.wantRoles(owner, tenants.Owner)
	w.wantRoles(accountant, tenants.Finance)
	w.wantRoles(roamer, tenants.Developer)
	w.wantRoles(intern)
	wantFault(t, w.Accept(ctx, w.person("late@shop.example"), pending), fault.KindNotFound, "")
	refused(owner, moved.Organisation, fault.KindNotFound, "")
}

func TestNewOrganisationFollowsTheRuleOnSignUp(t *testing.T) {
	w := newWorld(t)
	awa, own := w.person("awa@shop.example"), tenants.Addition{Name: "Mine", Country: "SN"}
	open := w.SignUpOpen
	w.SignUpOpen = func(context.Context) (bool, error) { return false, nil }
	_, err := w.AddTenant(t.Context(), awa, own)
	wantFault(t, err, fault.KindForbidden, "")
	w.SignUpOpen = open
	_, err = w.AddTenant(t.Context(), awa, own)
	w.ok(err)
	_, err = w.AddTenant(t.Context(), awa, own)
	wantFault(t, err, fault.KindInvalid, "organisation")
	w.wantRoles(awa, tenants.Owner)
}
