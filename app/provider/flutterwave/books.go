package flutterwave

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const v4IDPrefix = "chg_"

// Lists implements provider.PartialLister. The listing is v3's, and is complete only for the currency that it is
// asked for.
func (Provider) Lists(a provider.Account, p *payment.Payment) bool {
	return p.Gross().Currency == a.Currency && !strings.HasPrefix(string(p.TransactionID), v4IDPrefix)
}

// OtherIDs implements provider.Renamer.
func (Provider) OtherIDs(a provider.Account) (prefix string, used bool) { return v4IDPrefix, hasV4(a) }
