package ui

import "github.com/a-h/templ"

func alertRoutes() []Route { return nil }

// alertSummary is called once for every page of a signed-in user, who may have no shop. It returns the number on the
// menu's badge, and what to draw above the page.
func alertSummary(*request) (open int, banner templ.Component) { return 0, templ.NopComponent }
