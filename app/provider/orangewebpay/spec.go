// Package orangewebpay speaks Orange Money's Web Payment API, on api.orange.com.
//
// Its callback is unsigned and names no order, only the notif_token that Orange gave when the payment was
// created. So nothing can be learned of a payment until the merchant has registered it.
package orangewebpay

import (
	"cmp"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The settings, and the details of a registration.
const (
	clientID     = "client_id"
	clientSecret = "client_secret"
	country      = "country"

	payToken   = "pay_token"
	notifToken = "notif_token"
)

// sandbox stands in the country's place in the sandbox's paths.
const sandbox = "dev"

// Provider is Orange Money Web Payment.
type Provider struct{}

var spec = provider.Spec{
	ID: "orange-webpay", Name: "Orange Money Web Payment",
	Countries: []string{"CI", "CM", "GN", "MG", "ML"},
	Evidence: lang.T(
		"Several independent integrations agree; Orange’s own reference is not public.",
		"Plusieurs intégrations indépendantes concordent ; la documentation d’Orange n’est pas publique."),
	ProofNote: lang.T(
		"Callbacks are unsigned, so each payment is confirmed with Orange’s status API.",
		"Les notifications ne sont pas signées : chaque paiement est confirmé auprès de l’API de statut d’Orange."),
	NoAmount: true,
	Fields: []provider.Field{
		{
			Name: clientID, Required: true, Label: lang.T("Client ID", "Identifiant client"),
			Help: lang.T("Shown with your application on Orange Developer.", "Affiché avec votre application sur Orange Developer."),
		},
		{
			Name: clientSecret, Type: provider.FieldSecret, Required: true, Label: lang.T("Client secret", "Secret client"),
			Help: lang.T("Shown beside the client ID. The merchant key is not needed.", "Affiché à côté de l’identifiant client. La clé marchand n’est pas nécessaire."),
		},
		{
			Name: country, Label: lang.T("Country code", "Code du pays"),
			Help: lang.T(
				"What follows orange-money-webpay/ in your API address, such as ml. If empty: dev in test mode, your shop’s country in live mode.",
				"Ce qui suit orange-money-webpay/ dans l’adresse de votre API, comme ml. Si vide : dev en mode test, le pays de votre boutique en mode réel."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("On Orange Developer, open your Web Payment application and copy its client ID and client secret here.",
			"Sur Orange Developer, ouvrez votre application Web Payment et copiez ici son identifiant client et son secret client."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as notif_url whenever it creates a payment.",
			"Faites envoyer par votre site l’URL de notification dans notif_url à chaque création de paiement."),
		lang.T("Have your site then register the payment with Pokea: its order_id, its amount, and the pay_token and notif_token that Orange returned.",
			"Faites ensuite enregistrer le paiement auprès de Pokea : son order_id, son montant, ainsi que le pay_token et le notif_token renvoyés par Orange."),
	},
	Rules: payment.Rules{MerchantIDs: true},
	Registration: provider.RegistrationSpec{
		Needed: true, IDName: "order_id",
		Details: []provider.Field{
			{
				Name: payToken, Type: provider.FieldSecret, Required: true, Label: lang.T("Payment token", "Jeton de paiement"),
				Help: lang.T("The pay_token that Orange returned for this payment.", "Le pay_token renvoyé par Orange pour ce paiement."),
			},
			{
				Name: notifToken, Type: provider.FieldSecret, Required: true, Label: lang.T("Notification token", "Jeton de notification"),
				Help: lang.T("The notif_token that Orange returned for this payment.", "Le notif_token renvoyé par Orange pour ce paiement."),
			},
		},
	},
	API: provider.APISpec{TestURL: "https://api.orange.com", LiveURL: "https://api.orange.com"},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. Each country of one application is an account of its own.
func (Provider) Accounts(s provider.Settings) []string {
	return []string{s[clientID] + "/" + strings.ToLower(s[country])}
}

// Check implements provider.Checker. The sandbox shares the live host, so only the country keeps its play money
// out of a live connection.
func (Provider) Check(account provider.Account) error {
	switch path := countryPath(account); {
	case path == "":
		return fault.Required("settings." + country)
	case account.Live && path == sandbox:
		return fault.Invalid("settings."+country, lang.T(
			"dev is Orange’s sandbox. A live connection needs your country’s code, such as ml.",
			"dev est le bac à sable d’Orange. Une connexion réelle demande le code de votre pays, comme ml."))
	}
	return nil
}

func countryPath(account provider.Account) string {
	standard := sandbox
	if account.Live {
		standard = account.Country
	}
	return strings.ToLower(cmp.Or(account.Settings[country], standard))
}

// Register implements provider.Registrar. The order_id is the reference unless another is given.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	r.TransactionID = cmp.Or(r.TransactionID, payment.TransactionID(r.Reference))
	if r.TransactionID == "" {
		return fault.Required("transaction_id")
	}
	r.Aliases = append(r.Aliases, notifAlias(r.Details[notifToken]))
	return nil
}
