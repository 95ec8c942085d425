package ui

import "slices"

func shellRoutes() []Route {
	return slices.Concat([]Route{get("/", Anyone, home)}, connectionRoutes(), callbackRoutes(), endpointRoutes(), keyRoutes())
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
