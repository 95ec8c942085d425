package ui

import "github.com/a-h/templ"

func accountRoutes() []Route { return nil }

// accountBanner is drawn above every page of a signed-in user.
func accountBanner(*request) templ.Component { return templ.NopComponent }
