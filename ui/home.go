package ui

func shellRoutes() []Route {
	return []Route{get("/", Anyone, func(r *request) error { return r.redirect("/dashboard") })}
}
