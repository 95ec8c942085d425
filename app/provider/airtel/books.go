package airtel

import (
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Lists implements provider.PartialLister. A row carries only the receipt.
func (Provider) Lists(_ provider.Account, p *payment.Payment) bool { return p.Receipt != "" }
