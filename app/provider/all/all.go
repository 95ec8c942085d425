// Package all lists the providers.
package all

import (
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/airtel"
	"github.com/pokea-gateway/pokea/app/provider/cinetpay"
	"github.com/pokea-gateway/pokea/app/provider/cinetpaylegacy"
	"github.com/pokea-gateway/pokea/app/provider/flutterwave"
	"github.com/pokea-gateway/pokea/app/provider/moovbenin"
	"github.com/pokea-gateway/pokea/app/provider/moovgabon"
	"github.com/pokea-gateway/pokea/app/provider/moovsahel"
	"github.com/pokea-gateway/pokea/app/provider/mpesa"
	"github.com/pokea-gateway/pokea/app/provider/mtn"
	"github.com/pokea-gateway/pokea/app/provider/orangecameroon"
	"github.com/pokea-gateway/pokea/app/provider/orangesonatel"
	"github.com/pokea-gateway/pokea/app/provider/orangewebpay"
	"github.com/pokea-gateway/pokea/app/provider/paydunya"
	"github.com/pokea-gateway/pokea/app/provider/paystack"
	"github.com/pokea-gateway/pokea/app/provider/wave"
)

// Providers returns every provider, in the order that pages and the manual show them.
func Providers() provider.Catalog {
	return provider.Catalog{
		orangewebpay.Provider{},
		orangesonatel.Provider{},
		orangecameroon.Provider{},
		wave.Provider{},
		mpesa.Provider{},
		mtn.Provider{},
		airtel.Provider{},
		moovgabon.Provider{},
		moovbenin.Provider{},
		moovsahel.Provider{},
		paystack.Provider{},
		flutterwave.Provider{},
		cinetpay.Provider{},
		cinetpaylegacy.Provider{},
		paydunya.Provider{},
	}
}
