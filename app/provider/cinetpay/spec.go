// Package cinetpay speaks CinetPay's API v1, the newer of its two protocols. A notification says only that
// something changed, and nothing on the wire has an amount.
package cinetpay

import (
	"strings"
	"unicode/utf8"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is CinetPay's API v1.
type Provider struct{}

const (
	apiKey      = "api_key"
	apiPassword = "api_password"
	notifyToken = "notify_token"

	maxID = 30 // characters in a merchant_transaction_id
)

var spec = provider.Spec{
	ID: "cinetpay", Name: "CinetPay",
	Countries: []string{"CI", "SN", "CM", "BF", "ML", "TG", "BJ", "NE", "GN", "CD"},
	Evidence: lang.T(
		"Follows about ten public integrations, two of which recorded sandbox calls. CinetPay’s own reference was not available.",
		"S’appuie sur une dizaine d’intégrations publiques, dont deux ont consigné des appels de test. La documentation de CinetPay n’était pas accessible."),
	ProofNote: lang.T(
		"Notifications are unsigned, so Pokea confirms each with CinetPay. The amount is the registered one.",
		"Les notifications ne sont pas signées : Pokea confirme chacune auprès de CinetPay. Le montant est celui que vous avez enregistré."),
	NoAmount: true,
	Fields: []provider.Field{
		{
			Name: apiKey, Type: provider.FieldSecret, Required: true, Label: lang.T("API key", "Clé API"),
			Help: lang.T("It starts with sk_test_ or sk_live_. Each country has its own.", "Elle commence par sk_test_ ou sk_live_. Chaque pays a la sienne."),
		},
		{
			Name: apiPassword, Type: provider.FieldSecret, Required: true, Label: lang.T("API password", "Mot de passe API"),
			Help: lang.T("The one that goes with the key, not the one you sign in with.", "Celui qui accompagne la clé, et non votre mot de passe de connexion."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In CinetPay’s dashboard, copy the API key and API password of one country. Make one connection for each country.",
			"Dans le tableau de bord CinetPay, copiez la clé API et le mot de passe API d’un pays. Créez une connexion par pays."),
		lang.T("Add the IPv4 address of Pokea’s server to the allowed addresses there. CinetPay refuses every other.",
			"Ajoutez-y l’adresse IPv4 du serveur Pokea aux adresses autorisées. CinetPay refuse toutes les autres."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as notify_url with each payment.",
			"Faites envoyer par votre site l’URL de notification dans notify_url, à chaque paiement."),
		lang.T("Have your site register each payment with Pokea, with its merchant_transaction_id and its amount.",
			"Faites enregistrer par votre site chaque paiement dans Pokea, avec son merchant_transaction_id et son montant."),
	},
	Rules:     payment.Rules{MerchantIDs: true},
	Callbacks: provider.CallbackSpec{AnswersGET: true},
	Registration: provider.RegistrationSpec{
		Needed: true, IDName: "merchant_transaction_id",
		Details: []provider.Field{{
			Name: notifyToken, Type: provider.FieldSecret, Label: lang.T("Notification token", "Jeton de notification"),
			Help: lang.T("From CinetPay’s answer when the payment is created. A notification with another token is set aside.",
				"Il figure dans la réponse de CinetPay à la création du paiement. Une notification portant un autre jeton est mise de côté."),
		}},
	},
	API: provider.APISpec{TestURL: "https://api.cinetpay.net", LiveURL: "https://api.cinetpay.co", IPv4Only: true},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[apiKey]} }

// Check implements provider.Checker.
func (Provider) Check(a provider.Account) error {
	if strings.HasPrefix(a.Settings[apiKey], keyPrefix(!a.Live)) {
		return fault.Invalid("settings."+apiKey, lang.T(
			"This key is for the other mode. Use the one that starts with %s.",
			"Cette clé appartient à l’autre mode. Utilisez celle qui commence par %s.").With(keyPrefix(a.Live)))
	}
	return nil
}

func keyPrefix(live bool) string {
	if live {
		return "sk_live_"
	}
	return "sk_test_"
}

// Register implements provider.Registrar. The merchant chooses the id, so a reference alone is taken to be it.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	if r.TransactionID == "" {
		if utf8.RuneCountInString(r.Reference) > maxID {
			return fault.Invalid("transaction_id", lang.T(
				"Give the merchant_transaction_id sent to CinetPay. It has at most %d characters, so it is not this reference.",
				"Indiquez le merchant_transaction_id envoyé à CinetPay. Il compte au plus %d caractères : ce n’est donc pas cette référence.").With(maxID))
		}
		r.TransactionID = payment.TransactionID(r.Reference)
	}
	r.Echo = payment.Digest(r.Details[notifyToken])
	return nil
}
