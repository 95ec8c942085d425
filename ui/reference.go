package ui

import (
	"slices"
	"sync"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/api/reference"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/provider"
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
	case "providers":
		return r.render(referenceProviders(r, all))
	default:
		i := slices.IndexFunc(all.Sections, func(s reference.Section) bool { return s.Slug() == slug })
		if i < 0 {
			return fault.ErrNotFound
		}
		return r.render(referenceSection(r, all, all.Sections[i]))
	}
}

// takesProviderFields reports whether part of a call's body depends on the provider, which OpenAPI leaves open.
func takesProviderFields(call reference.Call) bool {
	return slices.ContainsFunc(call.Body, func(f reference.Field) bool { return f.Name == "settings" || f.Name == "details" })
}

// providerFields are in English, like the rest of the reference.
func providerFields(prefix string, fields []provider.Field) (all []reference.Field) {
	for _, f := range fields {
		kind := "string"
		if f.Type == provider.FieldSecret {
			kind = "string, secret"
		}
		all = append(all, reference.Field{
			Name: prefix + f.Name, Type: kind, Description: f.Label.EN + ". " + f.Help.EN, Required: f.Required, Values: f.Choices,
		})
	}
	return all
}

func registrationFields(spec provider.RegistrationSpec) []reference.Field {
	details := providerFields("details.", spec.Details)
	if spec.IDName == "" {
		return details
	}
	return slices.Insert(details, 0, reference.Field{Name: "transaction_id", Type: "string", Description: spec.IDName, Required: spec.NeedsID})
}
