// Package paystack speaks Paystack's protocol: signed callbacks for charges, refunds, transfers and disputes,
// a look-up by reference, and a listing of transactions.
package paystack

import (
	"cmp"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is Paystack.
type Provider struct{}

const (
	secretKey       = "secret_key"
	signatureHeader = "X-Paystack-Signature"
	apiURL          = "https://api.paystack.co" // The key decides between test and live.
)

var spec = provider.Spec{
	ID: "paystack", Name: "Paystack", Countries: []string{"NG", "GH", "KE", "ZA", "CI"},
	Evidence: lang.T(
		"Built from Paystack’s own documentation and API specification.",
		"Fondé sur la documentation et la spécification d’API de Paystack."),
	ProofNote: lang.T("Paystack signs each callback with your secret key.", "Paystack signe chaque notification avec votre clé secrète."),
	NoExpiry:  true,
	Fields: []provider.Field{
		{
			Name: secretKey, Type: provider.FieldSecret, Required: true, Label: lang.T("Secret key", "Clé secrète"),
			Help: lang.T(
				"It starts with sk_live_, or sk_test_ in test mode. Pokea uses it only to check signatures and read payments.",
				"Elle commence par sk_live_, ou sk_test_ en mode test. Pokea ne s’en sert que pour vérifier les signatures et lire les paiements."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In the Paystack dashboard, open Settings, then API Keys & Webhooks.",
			"Dans le tableau de bord Paystack, ouvrez Settings, puis API Keys & Webhooks."),
		lang.T("Copy the secret key into Pokea: the live key for a live connection, the test key for a test one.",
			"Copiez la clé secrète dans Pokea : la clé réelle pour une connexion réelle, la clé de test pour une connexion de test."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Paste Pokea’s callback URL into Webhook URL for the same mode, and save. Leave Paystack’s Callback URL as it is: that is where payers return.",
			"Collez l’URL de notification de Pokea dans le champ Webhook URL du même mode, puis enregistrez. Ne touchez pas au champ Callback URL : c’est la page de retour de vos clients."),
		lang.T("Paystack has one webhook URL. If you rely on its other events, such as subscriptions, have your endpoint ask for provider.notice.",
			"Paystack n’a qu’une URL de webhook. Si vous utilisez ses autres événements, comme les abonnements, abonnez votre destination à provider.notice."),
	},
	Rules:        payment.Rules{MerchantIDs: true},
	Callbacks:    provider.CallbackSpec{Headers: []string{signatureHeader}},
	Registration: provider.RegistrationSpec{IDName: "reference"},
	API:          provider.APISpec{TestURL: apiURL, LiveURL: apiURL, TestRate: 100, LiveRate: 600, ResetHeader: "X-Ratelimit-Reset"},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(settings provider.Settings) []string { return []string{settings[secretKey]} }

// Check refuses a key that is plainly the wrong one. A test key on a live connection would let play money count.
func (Provider) Check(account provider.Account) error {
	var message lang.Text
	switch key := account.Settings[secretKey]; {
	case strings.HasPrefix(key, "pk_"):
		message = lang.T("This is the public key. Use the secret key, which starts with sk_.",
			"Ceci est la clé publique. Utilisez la clé secrète, qui commence par sk_.")
	case account.Live && strings.HasPrefix(key, "sk_test_"):
		message = lang.T("This is a test key. A live connection needs the key that starts with sk_live_.",
			"Ceci est une clé de test. Une connexion réelle demande la clé qui commence par sk_live_.")
	case !account.Live && strings.HasPrefix(key, "sk_live_"):
		message = lang.T("This is a live key. A test connection needs the key that starts with sk_test_.",
			"Ceci est une clé réelle. Une connexion de test demande la clé qui commence par sk_test_.")
	default:
		return nil
	}
	return fault.Invalid("settings."+secretKey, message)
}

// Register takes the reference as the transaction id, since Paystack never lets two payments share one.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	r.TransactionID = cmp.Or(r.TransactionID, payment.TransactionID(r.Reference))
	return nil
}
