// Package ui is the merchant's web app.
package ui

import (
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
)

// Mount adds the pages to an app.
func Mount(_ *fiber.App, _ *app.Services) {}
