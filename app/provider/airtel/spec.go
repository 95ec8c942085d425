// Package airtel speaks the Collections product of Airtel Africa's Open API.
//
// Neither a callback nor a look-up gives an amount: it comes from the registration or the listing.
package airtel

import (
	"slices"
	"strings"
	"time"

	"github.com/nyaruka/phonenumbers"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The settings.
const (
	clientID     = "client_id"
	clientSecret = "client_secret"
	country      = "country"
	privateKey   = "callback_private_key"
)

// Provider is Airtel Money.
type Provider struct{}

var spec = provider.Spec{
	ID: "airtel", Name: "Airtel Money",
	Countries: []string{"CD", "CG", "GA", "KE", "MG", "MW", "NE", "NG", "RW", "SC", "TD", "TZ", "UG", "ZM"},
	Evidence: lang.T(
		"Callbacks and look-ups follow copies of Airtel’s documentation. Which bytes the hash covers is unconfirmed, and the listing is experimental.",
		"Les notifications et les vérifications suivent des copies de la documentation d’Airtel. Le contenu exact couvert par la signature n’est pas confirmé, et la liste des transactions est expérimentale."),
	ProofNote: lang.T(
		"A success whose hash matches is believed at once. Anything else is confirmed with Airtel, which asks for a wait of three minutes.",
		"Un paiement réussi dont la signature est valide est accepté aussitôt. Tout le reste est confirmé auprès d’Airtel, qui impose trois minutes d’attente."),
	NoAmount: true,
	Fields: []provider.Field{
		{
			Name: clientID, Required: true, Label: lang.T("Client ID", "Identifiant client"),
			Help: lang.T("Shown with your application on Airtel’s developer portal.", "Affiché avec votre application sur le portail développeur d’Airtel."),
		},
		{
			Name: clientSecret, Type: provider.FieldSecret, Required: true, Label: lang.T("Client secret", "Secret client"),
			Help: lang.T("Shown beside the client ID.", "Affiché à côté de l’identifiant client."),
		},
		{
			Name: country, Label: lang.T("Country code", "Code du pays"),
			Help: lang.T(
				"Two letters, such as UG. If empty: the currency’s country or, if it has several, your shop’s.",
				"Deux lettres, comme GA. Si vide : le pays de la devise ou, si elle en a plusieurs, celui de votre boutique."),
		},
		{
			Name: privateKey, Type: provider.FieldSecret, Label: lang.T("Callback private key", "Clé privée des notifications"),
			Help: lang.T(
				"Shown once you turn on callback authentication. Without it, each payment waits three minutes to be confirmed.",
				"Affichée une fois l’authentification des notifications activée. Sans elle, chaque paiement attend trois minutes avant d’être confirmé."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("On Airtel’s developer portal, copy here your application’s client ID and client secret. If the portal shows an API address for your country, set it too.",
			"Sur le portail développeur d’Airtel, copiez ici l’identifiant client et le secret client de votre application. Si le portail indique une adresse d’API pour votre pays, saisissez-la aussi."),
	},
	StepsWithURL: []lang.Text{
		lang.T("In the application’s settings, enter the callback URL, turn on callback authentication and copy here the private key.",
			"Dans les paramètres de l’application, saisissez l’URL de notification, activez l’authentification des notifications et copiez ici la clé privée."),
		lang.T("Under Settings, Security, add Pokea’s outgoing IP address to the Server IP Allowed List.",
			"Dans Settings, Security, ajoutez l’adresse IP sortante de Pokea à la liste Server IP Allowed List."),
		lang.T("Have your site register each payment with Pokea under its transaction id. Airtel’s callbacks name neither the amount nor the order.",
			"Faites enregistrer chaque paiement auprès de Pokea sous son identifiant de transaction. Les notifications d’Airtel n’indiquent ni le montant ni la commande."),
	},
	Rules:        payment.Rules{MerchantIDs: true},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "transaction.id", NeedsID: true},
	API: provider.APISpec{
		TestURL: "https://openapiuat.airtel.africa", LiveURL: "https://openapi.airtel.africa", Delay: 3 * time.Minute,
		Sandboxes: []string{"openapiuat."},
	},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. An application has one callback URL, so it can feed one connection.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[clientID]} }

// Check implements provider.Checker.
func (Provider) Check(account provider.Account) error {
	if !phonenumbers.GetSupportedRegions()[countryOf(account)] {
		return fault.Invalid("settings."+country, lang.T(
			"Give the two-letter code of the account’s country, such as UG.", "Indiquez le code à deux lettres du pays du compte, comme GA."))
	}
	return nil
}

// countryOf relies on a national currency's code starting with its country's.
func countryOf(account provider.Account) string {
	if code := account.Settings[country]; code != "" {
		return strings.ToUpper(code)
	}
	issuer := slices.IndexFunc(spec.Countries, func(code string) bool { return strings.HasPrefix(string(account.Currency), code) })
	if issuer < 0 {
		return account.Country
	}
	return spec.Countries[issuer]
}
