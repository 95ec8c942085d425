package tenants_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestCountrySetsCurrencyZoneAndLanguage(t *testing.T) {
	w := newWorld(t)
	created, err := w.CreateTenant(t.Context(), tenants.NewTenant{Name: " Épicerie ", Country: " cm ", OwnerEmail: "a@shop.example"})
	w.ok(err)
	got, err := w.Tenant(t.Context(), created.Tenant.ID)
	w.ok(err)
	want := tenants.Tenant{
		ID: created.Tenant.ID, Organisation: created.Tenant.Organisation, Name: "Épicerie", Country: "CM",
		Currency: "XAF", TimeZone: "Africa/Douala", Language: lang.French, CreatedAt: w.now(),
	}
	if got != want || created.Tenant != want || got.Organisation.IsZero() {
		t.Errorf("created %+v and loaded %+v, want %+v", created.Tenant, got, want)
	}
	if hour := w.now().In(got.Zone()).Hour(); hour != 11 {
		t.Errorf("10:00 UTC is %d:00 in Douala", hour)
	}
	for _, unknown := range []payment.TenantID{{}, id.New[payment.TenantID]()} {
		_, err = w.Tenant(t.Context(), unknown)
		wantFault(t, err, fault.KindNotFound, "")
	}
}

func TestEveryCountryIsUsableAndFoundByItsNames(t *testing.T) {
	t.Parallel()
	for _, c := range tenants.Countries(lang.French) {
		if _, err := payment.ParseCurrency(string(c.Currency)); err != nil {
			t.Errorf("%s: %v", c.Code, err)
		}
		if zone := (tenants.Tenant{TimeZone: c.TimeZone}).Zone(); zone.String() != c.TimeZone {
			t.Errorf("%s: zone %s does not load", c.Code, c.TimeZone)
		}
		for _, typed := range []string{strings.ToLower(c.Code), c.Name().EN, strings.ToUpper(c.Name().FR)} {
			if got, err := tenants.ParseCountry(typed); got != c {
				t.Errorf("%q is %q (%v), want %s", typed, got.Code, err, c.Code)
			}
		}
	}
	if got, _ := tenants.ParseCountry("cote d'ivoire"); got.Code != "CI" {
		t.Errorf("without accents, Côte d’Ivoire is %q", got.Code)
	}
	if first := tenants.Countries(lang.French)[0].Name().FR; first != "Afrique du Sud" {
		t.Errorf("the French list starts with %s", first)
	}
}

func TestRefusedTenantNamesTheFieldAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		field string
		spoil func(*tenants.NewTenant)
	}{
		{"name", func(n *tenants.NewTenant) { n.Name = " " }},
		{"name", func(n *tenants.NewTenant) { n.Name = "a\x00b" }},
		{"name", func(n *tenants.NewTenant) { n.Name = strings.Repeat("é", tenants.MaxName+1) }},
		{"country", func(n *tenants.NewTenant) { n.Country = "" }},
		{"country", func(n *tenants.NewTenant) { n.Country = "Congo" }},
		{"owner", func(n *tenants.NewTenant) { n.OwnerEmail = "nobody" }},
		{"owner", func(n *tenants.NewTenant) { n.OwnerEmail = "a@shop.example, b@shop.example" }},
		{"organisation", func(n *tenants.NewTenant) { n.Organisation = id.New[tenants.OrganisationID]() }},
	} {
		n := tenants.NewTenant{Name: "Shop", Country: "SN", OwnerEmail: "a@shop.example"}
		c.spoil(&n)
		_, err := w.CreateTenant(t.Context(), n)
		wantFault(t, err, fault.KindInvalid, c.field)
	}
	if left := w.count("users") + w.count("organisations") + w.count("tenants"); left != 0 {
		t.Errorf("%d rows were left", left)
	}
}

func TestAgencyReachesEveryShopAndAShopOwnerOnlyTheirs(t *testing.T) {
	w := newWorld(t)
	agency, first := w.signUp("agency@shop.example")
	second := w.create("owner@shop.example", first.Organisation)
	owner, err := w.SetPassword(t.Context(), second.PasswordToken, password)
	w.ok(err)
	stranger := w.shop("stranger@shop.example").Tenant

	all, err := w.Reachable(t.Context(), agency.User.ID)
	if err != nil || len(all) != 2 || all[0] != (tenants.Access{Tenant: first, Role: tenants.Owner}) || all[1].Tenant != second.Tenant {
		t.Errorf("the agency reaches %+v (%v)", all, err)
	}
	all, err = w.Reachable(t.Context(), owner.User.ID)
	if err != nil || len(all) != 1 || all[0].Tenant != second.Tenant {
		t.Errorf("the owner reaches %+v (%v)", all, err)
	}
	for _, other := range []payment.TenantID{first.ID, stranger.ID, {}} {
		_, err = w.Reach(t.Context(), owner.User.ID, other)
		wantFault(t, err, fault.KindNotFound, "")
	}
}

func TestRoleOnATenantComesFirstButAnOwnerStaysOne(t *testing.T) {
	w := newWorld(t)
	session, tenant := w.signUp("a@shop.example")
	w.ok(w.db.Gorm.Exec(`INSERT INTO memberships VALUES (?, ?, ?, 'finance', now())`, session.User.ID, tenant.Organisation, tenant.ID).Error)
	for wide, want := range map[tenants.Role]tenants.Role{tenants.Owner: tenants.Owner, tenants.Viewer: tenants.Finance} {
		w.ok(w.db.Gorm.Exec(`UPDATE memberships SET role = ? WHERE tenant_id IS NULL`, wide).Error)
		if access, err := w.Reach(t.Context(), session.User.ID, tenant.ID); access.Role != want {
			t.Errorf("%s of the organisation has the role %q (%v), want %s", wide, access.Role, err, want)
		}
	}
}

func TestNoSecretIsStoredInClear(t *testing.T) {
	w := newWorld(t)
	session, _ := w.signUp("a@shop.example")
	created := w.shop("b@shop.example")
	var dump string
	w.ok(w.db.Gorm.Raw(`SELECT concat((SELECT json_agg(users) FROM users), (SELECT json_agg(sessions) FROM sessions),
		(SELECT json_agg(api_keys) FROM api_keys), (SELECT json_agg(user_tokens) FROM user_tokens))`).Scan(&dump).Error)
	for _, text := range []string{password, session.Token, created.TestKey[11:], created.LiveKey[11:], created.PasswordToken} {
		if strings.Contains(dump, text) || strings.Contains(dump, hex.EncodeToString([]byte(text))) {
			t.Errorf("the database holds %q", text)
		}
	}
	if !strings.Contains(dump, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Error("the password is not hashed as OWASP advises")
	}
}
