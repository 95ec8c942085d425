package ui

import (
	"slices"

	"github.com/pokea-gateway/pokea/tenants"
)

func shellRoutes() []Route {
	return slices.Concat([]Route{
		get("/", Anyone, home),
		post("/connections/try", tenants.Configure, "payment.simulate", tryPayment),
	})
}

func home(r *request) error {
	switch {
	case !r.signedIn():
		return r.render(landingPage(r))
	case !r.hasShop() && isOperator(r):
		return r.redirect("/operator")
	}
	return r.redirect("/dashboard")
}
