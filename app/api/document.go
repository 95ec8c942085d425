package api

import (
	"io"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
)

// Document returns what /openapi.json serves, but for the server's address.
func Document() ([]byte, error) {
	router := fiber.New()
	Mount(router, &app.Services{})
	request, err := http.NewRequest(http.MethodGet, "/openapi.json", nil)
	if err != nil {
		return nil, err
	}
	response, err := router.Test(request, -1)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
