package ui

import (
	"slices"
	"sync"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/api/reference"
	"github.com/pokea-gateway/pokea/app/fault"
)

func referenceRoutes() []Route {
	return []Route{get("/reference", Anyone, showReference)}
}

var apiReference = sync.OnceValues(func() (*reference.Reference, error) { return reference.Read(api.Document()) })

func showReference(r *request) error {
	all, err := apiReference()
	if err != nil {
		return err
	}
	switch slug := r.query("section"); slug {
	case "":
		return r.render(referenceHome(r, all))
	case "event-types":
		return r.render(referenceEvents(r, all))
	default:
		i := slices.IndexFunc(all.Sections, func(s reference.Section) bool { return s.Slug() == slug })
		if i < 0 {
			return fault.ErrNotFound
		}
		return r.render(referenceSection(r, all, all.Sections[i]))
	}
}
