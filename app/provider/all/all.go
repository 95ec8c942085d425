// Package all lists the providers.
package all

import (
	"github.com/pokea-gateway/pokea/app/provider"
)

// Providers returns every provider, in the order that pages and the manual show them.
func Providers() provider.Catalog {
	return provider.Catalog{}
}
