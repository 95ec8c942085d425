// Package mtn speaks the Collections product of MTN MoMo's Open API.
//
// A look-up takes only the X-Reference-Id, which the unsigned callback does not carry. It has to come from the
// callback URL or from the merchant's registration.
package mtn

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The settings.
const (
	subscriptionKey   = "subscription_key"
	apiUser           = "api_user"
	apiKey            = "api_key"
	targetEnvironment = "target_environment"
)

const (
	sandbox         = "sandbox"
	sandboxCurrency = payment.Currency("EUR")
)

// Provider is MTN MoMo.
type Provider struct{}

var spec = provider.Spec{
	ID: "mtn", Name: "MTN MoMo",
	Countries: []string{"BJ", "CG", "CI", "CM", "GH", "GN", "LR", "NG", "RW", "SS", "SZ", "UG", "ZA", "ZM"},
	Evidence: lang.T(
		"It follows MTN’s own documentation and traffic published by integrators.",
		"Il suit la documentation de MTN et des échanges publiés par des intégrateurs."),
	ProofNote: lang.T(
		"Callbacks are unsigned, so each payment and its amount are confirmed with MTN’s status API.",
		"Les notifications ne sont pas signées : chaque paiement et son montant sont confirmés auprès de l’API de statut de MTN."),
	Fields: []provider.Field{
		{
			Name: subscriptionKey, Type: provider.FieldSecret, Required: true, Label: lang.T("Subscription key", "Clé d’abonnement"),
			Help: lang.T("The key of the Collections product; each product has its own.", "La clé du produit Collections ; chaque produit a la sienne."),
		},
		{
			Name: apiUser, Required: true, Label: lang.T("API user", "Utilisateur de l’API"),
			Help: lang.T("The long identifier (a UUID) created in MTN’s Partner Portal.", "Le long identifiant (un UUID) créé dans le Partner Portal de MTN."),
		},
		{
			Name: apiKey, Type: provider.FieldSecret, Required: true, Label: lang.T("API key", "Clé d’API"),
			Help: lang.T("The key of that API user.", "La clé de cet utilisateur."),
		},
		{
			Name: targetEnvironment, Label: lang.T("Target environment", "Environnement cible"),
			Help: lang.T(
				"Needed in live mode, such as mtnuganda, mtnivorycoast or mtncameroon. If empty in test mode: sandbox.",
				"Obligatoire en mode réel, comme mtnivorycoast, mtncameroon ou mtnbenin. Si vide en mode test : sandbox."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In MTN’s Partner Portal, create an API user whose callback host is the host of the callback URL. MTN refuses a payment whose callback goes to any other host.",
			"Dans le Partner Portal de MTN, créez un utilisateur d’API dont l’hôte de notification est celui de l’URL de notification. MTN refuse tout paiement dont la notification vise un autre hôte."),
		lang.T("Copy here that user, its key, your Collections subscription key and your target environment. In Rwanda, also set the API address that MTN gave you.",
			"Copiez ici cet utilisateur, sa clé, votre clé d’abonnement Collections et votre environnement cible. Au Rwanda, indiquez aussi l’adresse d’API fournie par MTN."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send, in each payment’s X-Callback-Url header, the callback URL followed by a slash and that payment’s X-Reference-Id.",
			"Faites envoyer par votre site, dans l’en-tête X-Callback-Url de chaque paiement, l’URL de notification suivie d’une barre oblique et du X-Reference-Id de ce paiement."),
		lang.T("Have your site register each payment with Pokea under its X-Reference-Id, so that it is found even if the callback is lost.",
			"Faites enregistrer chaque paiement auprès de Pokea sous son X-Reference-Id : il sera retrouvé même si la notification se perd."),
	},
	Rules:        payment.Rules{MerchantIDs: true},
	Callbacks:    provider.CallbackSpec{FreePath: true},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "X-Reference-Id", NeedsID: true},
	API:          provider.APISpec{TestURL: "https://sandbox.momodeveloper.mtn.com", LiveURL: "https://proxy.momoapi.mtn.com"},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{foldUUID(s[apiUser])} }

// Check implements provider.Checker. It keeps the sandbox's play money out of a live connection.
func (Provider) Check(account provider.Account) error {
	if account.Live && environment(account) == sandbox {
		return fault.Invalid("settings."+targetEnvironment, lang.T(
			"A live connection needs your country’s target environment, such as mtnuganda.",
			"Une connexion réelle demande l’environnement cible de votre pays, comme mtnivorycoast."))
	}
	return nil
}

func environment(account provider.Account) string {
	return strings.ToLower(cmp.Or(account.Settings[targetEnvironment], sandbox))
}

// Register implements provider.Registrar.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	r.TransactionID = foldUUID(r.TransactionID)
	return nil
}

var uuid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

// foldUUID gives a UUID one spelling, and leaves any other id as it is.
func foldUUID[T ~string](id T) T {
	if uuid.MatchString(string(id)) {
		return T(strings.ToLower(string(id)))
	}
	return id
}
