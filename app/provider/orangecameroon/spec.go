// Package orangecameroon speaks Orange Cameroon's local API, omcoreapis.
//
// Its unsigned callback names the payToken, which is all that a look-up needs. Neither names an order.
package orangecameroon

import (
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The settings.
const (
	username  = "username"
	password  = "password"
	authToken = "x_auth_token"
)

const (
	cameroon = "CM"
	franc    = payment.Currency("XAF")
)

// Provider is Orange Money's local API in Cameroon.
type Provider struct{}

var spec = provider.Spec{
	ID: "orange-cameroon", Name: "Orange Money Cameroun",
	Countries: []string{cameroon}, Currencies: []payment.Currency{franc}, Experimental: true,
	Evidence: lang.T(
		"The callback is known from several integrations, but the status answer from only one.",
		"La notification est connue par plusieurs intégrations, mais la réponse de statut par une seule."),
	ProofNote: lang.T(
		"Callbacks are unsigned, so each payment and its amount are confirmed with Orange’s status API.",
		"Les notifications ne sont pas signées : chaque paiement et son montant sont confirmés auprès de l’API de statut d’Orange."),
	Fields: []provider.Field{
		{
			Name: username, Required: true, Label: lang.T("API username", "Nom d’utilisateur de l’API"),
			Help: lang.T("The one that your site uses to get an access token.", "Celui que votre site utilise pour obtenir un jeton d’accès."),
		},
		{
			Name: password, Type: provider.FieldSecret, Required: true, Label: lang.T("API password", "Mot de passe de l’API"),
			Help: lang.T("It goes with that username. Never enter your Orange Money PIN.", "Il accompagne ce nom d’utilisateur. Ne saisissez jamais votre code secret Orange Money."),
		},
		{
			Name: authToken, Type: provider.FieldSecret, Required: true, Label: lang.T("X-AUTH-TOKEN", "X-AUTH-TOKEN"),
			Help: lang.T("The value that your site sends in the header of that name.", "La valeur que votre site envoie dans l’en-tête du même nom."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("Copy here the username, password and X-AUTH-TOKEN that Orange gave you for its local API.",
			"Copiez ici le nom d’utilisateur, le mot de passe et le X-AUTH-TOKEN qu’Orange vous a remis pour son API locale."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as notifUrl with each payment.",
			"Faites envoyer par votre site l’URL de notification dans notifUrl à chaque paiement."),
		lang.T("Have your site register each payment with Pokea under its payToken, so that it is tied to its order and found even if the callback is lost.",
			"Faites enregistrer chaque paiement auprès de Pokea sous son payToken : il sera rattaché à sa commande et retrouvé même si la notification se perd."),
	},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "payToken", NeedsID: true},
	API:          provider.APISpec{LiveURL: "https://api-s1.orange.cm"},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[username]} }

// Check implements provider.Checker. No sandbox address is public, and a test connection must not call the live one.
func (Provider) Check(account provider.Account) error {
	if !account.Live && account.Settings[provider.BaseURL] == "" {
		return fault.Invalid("settings."+provider.BaseURL, lang.T(
			"In test mode, give the API address that Orange gave you for testing.",
			"En mode test, indiquez l’adresse d’API qu’Orange vous a remise pour les essais."))
	}
	return nil
}
