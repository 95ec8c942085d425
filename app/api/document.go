package api

import (
	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"github.com/pokea-gateway/pokea/app"
)

// Document returns what /openapi.json serves, but for the server's address.
func Document() []byte {
	router := fiber.New()
	Mount(router, &app.Services{})
	var call fasthttp.RequestCtx
	call.Request.SetRequestURI("/openapi.json")
	router.Handler()(&call)
	return call.Response.Body()
}
