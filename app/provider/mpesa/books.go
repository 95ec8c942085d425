package mpesa

import (
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Lists implements provider.PartialLister. Pull gives receipts, for the main shortcode alone, and a payment does not
// record which shortcode took it.
func (Provider) Lists(account provider.Account, p *payment.Payment) bool {
	return p.Receipt != "" && len(shortcodes(account.Settings)) == 1
}

// Numbers implements provider.Numbered.
func (Provider) Numbers(settings provider.Settings) []string { return shortcodes(settings) }
