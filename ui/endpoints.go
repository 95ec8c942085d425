package ui

import (
	"net/url"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/tenants"
)

func endpointRoutes() []Route {
	return []Route{
		get("/endpoints", tenants.View, listEndpoints),
		get("/endpoints/new", tenants.Configure, newEndpoint),
		post("/endpoints/new", tenants.Configure, "endpoint.create", createEndpoint),
		get("/endpoints/:id", tenants.View, onEndpoint(showEndpoint)),
		get("/endpoints/:id/edit", tenants.Configure, onEndpoint(editEndpoint)),
		post("/endpoints/:id/edit", tenants.Configure, "endpoint.update", onEndpoint(updateEndpoint)),
		post("/endpoints/:id/test", tenants.Configure, "endpoint.test", onEndpoint(testEndpoint)),
		post("/endpoints/:id/pause", tenants.Configure, "endpoint.pause", onEndpoint(setPaused(true))),
		post("/endpoints/:id/resume", tenants.Configure, "endpoint.resume", onEndpoint(setPaused(false))),
		post("/endpoints/:id/reveal-secret", tenants.Configure, "endpoint.reveal_secret", onEndpoint(revealEndpointSecret)),
		post("/endpoints/:id/rotate-secret", tenants.Configure, "endpoint.rotate_secret", onEndpoint(rotateEndpointSecret)),
		post("/endpoints/:id/delete", tenants.Configure, "endpoint.delete", onEndpoint(deleteEndpoint)),
	}
}

// onEndpoint gives a handler the endpoint that the path names.
func onEndpoint(handle func(*request, delivery.Endpoint) error) func(*request) error {
	return func(r *request) error {
		e, err := r.Deliveries.Endpoint(r.ctx, r.Scope, id.Parse[delivery.EndpointID](r.param("id")))
		if err != nil {
			return err
		}
		return handle(r, e)
	}
}

func endpointPath(e delivery.Endpoint) string { return "/endpoints/" + e.ID.String() }

// endpointTitle is an endpoint's host, which every role may see. The rest of a URL may hold a token.
func (r *request) endpointTitle(e delivery.Endpoint) string {
	address, err := url.Parse(e.URL)
	if err != nil || e.Practice() {
		return r.T("endpoints.practice")
	}
	return address.Host
}

func (r *request) endpointHealth(e delivery.Endpoint) (tone, string) {
	switch {
	case e.Paused:
		return warning, r.T("endpoints.paused")
	case e.Failures > 0:
		return bad, r.T("endpoints.failing")
	}
	return good, r.T("endpoints.active")
}

func listEndpoints(r *request) error {
	all, err := r.Deliveries.Endpoints(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	return r.render(endpointsPage(r, all))
}

func showEndpoint(r *request, e delivery.Endpoint) error { return r.render(endpointPage(r, e, "")) }

func revealEndpointSecret(r *request, e delivery.Endpoint) error {
	secret, err := r.Deliveries.RevealSecret(e)
	if err != nil {
		return err
	}
	return r.render(endpointPage(r, e, secret))
}

func rotateEndpointSecret(r *request, e delivery.Endpoint) error {
	e, err := r.Deliveries.RotateSecret(r.ctx, r.Scope, e.ID)
	if err != nil {
		return err
	}
	return revealEndpointSecret(r, e)
}

func testEndpoint(r *request, e delivery.Endpoint) error {
	attempt, err := r.Deliveries.SendTest(r.ctx, r.Scope, e.ID)
	if err != nil {
		return err
	}
	if attempt.Failure == "" {
		return r.done(endpointPath(e), r.T("endpoints.test_passed", "Status", attempt.Status, "Milliseconds", r.number(attempt.Milliseconds)))
	}
	message := r.failure(attempt)
	if attempt.Answer != "" {
		message += " " + r.T("endpoints.test_answer", "Answer", attempt.Answer)
	}
	r.flash(bad, message)
	return r.redirect(endpointPath(e))
}

func setPaused(paused bool) func(*request, delivery.Endpoint) error {
	return func(r *request, e delivery.Endpoint) error {
		if _, err := r.Deliveries.UpdateEndpoint(r.ctx, r.Scope, e.ID, delivery.Changes{Paused: &paused}); err != nil {
			return err
		}
		if !paused {
			r.flash(good, r.T("endpoints.resumed"))
		}
		return r.redirect(endpointPath(e))
	}
}

func deleteEndpoint(r *request, e delivery.Endpoint) error {
	if err := r.Deliveries.DeleteEndpoint(r.ctx, r.Scope, e.ID); err != nil {
		return err
	}
	return r.done("/endpoints", r.T("endpoints.deleted"))
}
