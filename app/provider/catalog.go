package provider

import "github.com/pokea-gateway/pokea/app/payment"

// A Catalog is a list of providers.
type Catalog []Provider

// Find returns the provider with the given id.
func (c Catalog) Find(id payment.ProviderID) (Provider, bool) {
	for _, p := range c {
		if p.Spec().ID == id {
			return p, true
		}
	}
	return nil, false
}

// IDs returns the id of each provider.
func (c Catalog) IDs() []string {
	ids := make([]string, len(c))
	for i, p := range c {
		ids[i] = string(p.Spec().ID)
	}
	return ids
}
