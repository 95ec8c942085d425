// Package cinetpaylegacy speaks CinetPay's Checkout v2, the older of its two protocols, which is probably retired.
package cinetpaylegacy

import (
	"cmp"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is CinetPay's Checkout v2.
type Provider struct{}

const (
	apiKey    = "api_key"
	siteID    = "site_id"
	secretKey = "secret_key"

	host = "https://api-checkout.cinetpay.com" // No sandbox is known.
)

var spec = provider.Spec{
	ID: "cinetpay-legacy", Name: "CinetPay (Checkout v2)", Experimental: true,
	Countries: []string{"CI", "SN", "CM", "BF", "ML", "TG", "BJ", "NE", "GN", "CD"},
	Evidence: lang.T(
		"Follows CinetPay’s archived documentation. Several projects report that this API was retired in 2026.",
		"Suit la documentation archivée de CinetPay. Plusieurs projets signalent que cette API a été retirée en 2026."),
	ProofNote: lang.T(
		"Pokea checks each notification’s x-token, then takes the outcome and the amount from CinetPay’s status API.",
		"Pokea vérifie le x-token de chaque notification, puis demande le résultat et le montant à l’API de CinetPay."),
	Fields: []provider.Field{
		{
			Name: apiKey, Type: provider.FieldSecret, Required: true, Label: lang.T("API key", "Clé API"),
			Help: lang.T("Pokea uses it to ask for a payment’s status.", "Pokea s’en sert pour demander le statut d’un paiement."),
		},
		{
			Name: siteID, Required: true, Label: lang.T("Site ID", "Identifiant du site"),
			Help: lang.T("The number that CinetPay gave your site.", "Le numéro que CinetPay a attribué à votre site."),
		},
		{
			Name: secretKey, Type: provider.FieldSecret, Required: true, Label: lang.T("Secret key", "Clé secrète"),
			Help: lang.T("It signs notifications. It is not the API key.", "Elle signe les notifications. Ce n’est pas la clé API."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In CinetPay’s Integrations menu, copy the API key, the site ID and the secret key. If you have an API password instead, choose the other CinetPay connection.",
			"Dans le menu Intégrations de CinetPay, copiez la clé API, l’identifiant du site et la clé secrète. Si vous avez plutôt un mot de passe API, choisissez l’autre connexion CinetPay."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as notify_url with each payment.",
			"Faites envoyer par votre site l’URL de notification dans notify_url, à chaque paiement."),
		lang.T("Have your site register each payment with Pokea, so that it is found even if its notification is lost.",
			"Faites enregistrer par votre site chaque paiement dans Pokea, pour le retrouver même si sa notification se perd."),
	},
	Rules:        payment.Rules{MerchantIDs: true},
	Callbacks:    provider.CallbackSpec{AnswersGET: true, Headers: []string{tokenHeader}},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "transaction_id"},
	API:          provider.APISpec{TestURL: host, LiveURL: host},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. One API key can serve several sites.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[siteID]} }

// Register implements provider.Registrar. The merchant chooses the id, so a reference alone is taken to be it.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	r.TransactionID = cmp.Or(r.TransactionID, payment.TransactionID(r.Reference))
	return nil
}
