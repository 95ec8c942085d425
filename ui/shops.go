package ui

import (
	"maps"
	"slices"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

const portfolioPageSize = 100

var portfolioDays = []int{1, 7, 30}

// A portfolioView is one page of a portfolio.
type portfolioView struct {
	app.Portfolio
	Days, Troubled int
	Rows           []app.Standing
	Next           int // the first row of the next page
	Organisations  []tenants.Organisation
	Outages        []outage
	// LiveOutages are mentioned in test mode, which is where a session starts.
	LiveOutages []outage
}

func showPortfolio(r *request) (err error) {
	view := portfolioView{Days: r.c.QueryInt("days")}
	if !slices.Contains(portfolioDays, view.Days) {
		view.Days = slices.Max(portfolioDays)
	}
	if view.Portfolio, err = r.Portfolio(r.ctx, r.Shops, r.Scope.Live, report.LastDays(r.Now(), view.Days)); err != nil {
		return err
	}
	if view.Organisations, err = r.Tenants.Administered(r.ctx, r.Session.User.ID); err != nil {
		return err
	}
	if view.Outages, err = r.outages(r.Shops, r.Scope.Live); err != nil {
		return err
	}
	if !r.Scope.Live {
		if view.LiveOutages, err = r.outages(r.Shops, true); err != nil {
			return err
		}
	}
	for _, shop := range view.Shops {
		if shop.Troubled() {
			view.Troubled++
		}
	}
	first := min(max(r.c.QueryInt("after"), 0), len(view.Shops))
	view.Next = min(first+portfolioPageSize, len(view.Shops))
	view.Rows = view.Shops[first:view.Next]
	return r.render(portfolioPage(r, view))
}

// A trouble is one reason to open a shop.
type trouble struct {
	tone        tone
	label, href string
}

func (r *request) troubles(s app.Standing) (all []trouble) {
	add := func(count int, t tone, label, path string) {
		if count > 0 {
			all = append(all, trouble{t, r.atLeast(label, count, count == app.TroubleCeiling), r.inShop(s.Tenant, path)})
		}
	}
	add(s.Dead, bad, r.N("shops.dead", s.Dead), "/deliveries?state=dead")
	add(s.Failing, bad, r.N("shops.failing", s.Failing), "/endpoints")
	add(s.Gaps, warning, r.N("shops.gaps", s.Gaps), "/gaps")
	add(s.Refused, warning, r.N("shops.refused", s.Refused), "/connections")
	add(s.Alerts, warning, r.N("shops.alerts", s.Alerts), "/alerts")
	return all
}

// inShop returns a link to one of a shop's pages, in the current mode.
func (r *request) inShop(shop tenants.Tenant, path string) string {
	return inScope(path, payment.Scope{Tenant: shop.ID, Live: r.Scope.Live})
}

func byCurrency(amounts report.Amounts) (sums []payment.Money) {
	for _, currency := range slices.Sorted(maps.Keys(amounts)) {
		sums = append(sums, payment.Money{Minor: amounts[currency], Currency: currency})
	}
	return sums
}

func searchShops(r *request) error {
	text := r.query("q")
	if text == "" {
		return r.redirect("/shops")
	}
	found, err := r.SearchShops(r.ctx, r.Shops, r.Scope.Live, text)
	if bare := unpunctuated(text); err == nil && len(found) == 0 && bare != text {
		found, err = r.SearchShops(r.ctx, r.Shops, r.Scope.Live, bare)
	}
	if err != nil && !r.blame(err) {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(r.Shops), func(a tenants.Access) bool { return !a.Tenant.Answers(text) })
	return r.render(shopSearchPage(r, named[:min(len(named), app.MaxFound)], found))
}

func showNewShop(r *request) error {
	organisations, err := r.Tenants.Administered(r.ctx, r.Session.User.ID)
	if err != nil {
		return err
	}
	models := []option{{Label: r.T("shops.copy_none")}}
	for _, o := range organisations {
		models = append(models, r.shopsOf(o.ID, payment.TenantID{})...)
	}
	return r.render(newShopPage(r, organisations, models))
}

func createShop(r *request) error {
	created, err := r.AddShop(r.ctx, r.actor(), tenants.Addition{
		Organisation: id.Parse[tenants.OrganisationID](r.field("organisation")), Name: r.field("name"), Country: r.field("country"),
	}, r.field("copy_from"))
	if err != nil {
		return r.showAgain(err, showNewShop)
	}
	r.switchTo(payment.Scope{Tenant: created.Tenant.ID})
	if r.field("copy_from") != "" {
		return r.done("/endpoints", r.T("shops.copied", "Shop", created.Tenant.Name))
	}
	return r.done("/", r.T("shops.created", "Shop", created.Tenant.Name))
}

func (r *request) shopCountries() (options []option) {
	options = []option{{Label: r.T("shops.choose_country")}}
	for _, country := range tenants.Countries(r.Lang) {
		options = append(options, option{Value: country.Code, Label: country.Name().In(r.Lang)})
	}
	return options
}

func (r *request) countryOf(shop tenants.Tenant) string {
	return tenants.Country{Code: shop.Country}.Name().In(r.Lang)
}
