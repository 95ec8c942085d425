package wave

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Lists implements provider.PartialLister. It is not known whether a line repeats the id of a B2B callback.
func (Provider) Lists(_ provider.Account, p *payment.Payment) bool {
	return !strings.HasPrefix(string(p.Receipt), "b2b-")
}
