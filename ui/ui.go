package ui

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/tenants"
)

// What a route can need instead of a permission on the current shop.
const (
	// Anyone needs no session. The request still has one if the visitor is signed in.
	Anyone tenants.Permission = "anyone"
	// SignedIn needs a session, but no shop.
	SignedIn tenants.Permission = "signed-in"
)

// A Route is one page or one action.
type Route struct {
	Method, Path string
	// Needs is [Anyone], [SignedIn] or a permission on the current shop.
	Needs tenants.Permission
	// Action names, for the audit log, what the route changes, reveals or exports. It is empty if it only shows.
	Action string

	handle func(*request) error
}

func get(path string, needs tenants.Permission, handle func(*request) error) Route {
	return Route{Method: http.MethodGet, Path: path, Needs: needs, handle: handle}
}

func post(path string, needs tenants.Permission, action string, handle func(*request) error) Route {
	return Route{Method: http.MethodPost, Path: path, Needs: needs, Action: action, handle: handle}
}

// audited names the action of a GET that reveals or exports.
func (route Route) audited(action string) Route {
	route.Action = action
	return route
}

// Routes lists every route but those of static files. The first that matches a request serves it.
func Routes() []Route {
	return slices.Concat(
		shellRoutes(), accountRoutes(), dashboardRoutes(), paymentRoutes(), reconciliationRoutes(),
		teamRoutes(), alertRoutes(), operatorRoutes(), retentionRoutes(), referenceRoutes(),
	)
}

// Mount adds the pages to an app. It must come last, since it answers a browser that asks for any other path.
func Mount(router *fiber.App, services *app.Services) {
	router.Get("/static/:name", serveAsset)
	for _, route := range Routes() {
		if route.Method == http.MethodGet && route.Action == "" {
			router.Head(route.Path, route.handler(services))
		}
		router.Add(route.Method, route.Path, route.handler(services))
	}
	notFound := get("", Anyone, func(*request) error { return fault.ErrNotFound }).handler(services)
	router.Use(func(c *fiber.Ctx) error {
		if c.Method() != http.MethodGet || !wantsPage(c) || strings.HasPrefix(c.Path(), "/v1/") {
			return c.Next()
		}
		return notFound(c)
	})
}

func wantsPage(c *fiber.Ctx) bool {
	return strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML)
}
