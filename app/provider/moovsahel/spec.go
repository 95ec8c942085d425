// Package moovsahel asks Moov Money in Burkina Faso and Mali about registered payments. Moov sends no callback
// there, and its answer has no amount.
package moovsahel

import (
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/moov"
)

// Provider is Moov Money in Burkina Faso and Mali.
type Provider struct{}

const (
	authScheme = "auth_scheme"
	commandID  = "command_id"
)

var (
	schemes  = []string{"Basic", "Bearer"}
	commands = []string{"process-check-transaction", "process-check-mror-transaction"}
	fromMoov = lang.T("As Moov gave it to you for its API.", "Tel que Moov vous l’a remis pour son API.")
)

var spec = provider.Spec{
	ID: "moov-sahel", Name: "Moov Money (Burkina Faso, Mali)", Experimental: true,
	Countries: []string{"BF", "ML"}, Currencies: []payment.Currency{"XOF"},
	Evidence: moov.Evidence, ProofNote: moov.ProofNote,
	NoAmount: true,
	Fields: []provider.Field{
		{Name: moov.Username, Required: true, Label: lang.T("Username", "Nom d’utilisateur"), Help: fromMoov},
		{Name: moov.Password, Type: provider.FieldSecret, Required: true, Label: lang.T("Password", "Mot de passe"), Help: fromMoov},
		endpointField(),
		{
			Name: authScheme, Type: provider.FieldChoice, Choices: schemes, Label: lang.T("Authentication scheme", "Mode d’authentification"),
			Help: lang.T("Keep Basic unless Moov refuses it. Mali may want Bearer.", "Gardez Basic, sauf si Moov le refuse. Le Mali peut exiger Bearer."),
		},
		{
			Name: commandID, Type: provider.FieldChoice, Choices: commands, Label: lang.T("Status command", "Commande de statut"),
			Help: lang.T("Keep the first unless Moov’s documents give the other.", "Gardez la première, sauf si les documents de Moov indiquent l’autre."),
		},
		moov.CertificateField(),
	},
	Steps: []lang.Text{
		lang.T("Enter the username, the password and the whole address of the status service, all from Moov’s documents.",
			"Saisissez le nom d’utilisateur, le mot de passe et l’adresse complète du service de statut, qui figurent dans les documents de Moov."),
		moov.Warning,
		lang.T("Have your site register each payment with Pokea at once, with its amount and its request-id. Moov may search only the current day.",
			"Faites enregistrer aussitôt par votre site chaque paiement dans Pokea, avec son montant et son request-id. Moov peut limiter ses recherches au jour même."),
	},
	Rules:        payment.Rules{MerchantIDs: true},
	Registration: provider.RegistrationSpec{Needed: true, NeedsID: true, IDName: "request-id"},
	API:          provider.APISpec{Sandboxes: []string{"uat.moov-money.bf", "testbed.moovmoney.ml"}},
}

// endpointField is base_url, which has no default: each country has its own host, and the live ones are not public.
func endpointField() provider.Field {
	field := provider.BaseURLField()
	field.Required = true
	field.Help = lang.T("The whole address that Moov gave you, often ending in /apiaccess/SearchTransactionByExtID.",
		"L’adresse complète remise par Moov, qui se termine souvent par /apiaccess/SearchTransactionByExtID.")
	return field
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. A merchant can have the same username in both countries.
func (Provider) Accounts(s provider.Settings) []string {
	return []string{s[moov.Username] + "@" + s[provider.BaseURL]}
}
