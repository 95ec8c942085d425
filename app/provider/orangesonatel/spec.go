// Package orangesonatel speaks Sonatel's QR code and eWallet API, which is Orange Money in Senegal.
//
// A callback is only ever a hint. The search confirms it, because the status call gives no amount, merchant
// or reference to hold it against.
package orangesonatel

import (
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The settings.
const (
	clientID      = "client_id"
	clientSecret  = "client_secret"
	merchantCode  = "merchant_code"
	callbackKey   = "callback_api_key"
	signingSecret = "signing_secret"
	apiKey        = "api_key"
	tokenPath     = "token_path"
)

const (
	senegal = "SN"
	franc   = payment.Currency("XOF")

	currentTokenPath = "/oauth/v1/token"
	olderTokenPath   = "/oauth/token"
)

// Provider is Orange Money in Senegal.
type Provider struct{}

var spec = provider.Spec{
	ID: "orange-sonatel", Name: "Orange Money Sénégal (Sonatel)",
	Countries: []string{senegal}, Currencies: []payment.Currency{franc},
	Evidence: lang.T(
		"Several independent integrations agree, one of them in live use; Sonatel’s own reference is not public.",
		"Plusieurs intégrations indépendantes concordent, dont une en production ; la documentation de Sonatel n’est pas publique."),
	ProofNote: lang.T(
		"Each payment, with its amount and merchant code, is confirmed with Sonatel’s transaction search.",
		"Chaque paiement, avec son montant et son code marchand, est confirmé par la recherche de transactions de Sonatel."),
	Fields: []provider.Field{
		{
			Name: clientID, Required: true, Label: lang.T("Client ID", "Identifiant client"),
			Help: lang.T("Shown with your application on Sonatel’s developer portal.", "Affiché avec votre application sur le portail développeur de Sonatel."),
		},
		{
			Name: clientSecret, Type: provider.FieldSecret, Required: true, Label: lang.T("Client secret", "Secret client"),
			Help: lang.T("Shown beside the client ID.", "Affiché à côté de l’identifiant client."),
		},
		{
			Name: merchantCode, Required: true, Label: lang.T("Merchant code", "Code marchand"),
			Help: lang.T("The six digits that your customers pay to.", "Les six chiffres auxquels vos clients paient."),
		},
		{
			Name: callbackKey, Type: provider.FieldSecret, Rare: true, Label: lang.T("Callback key", "Clé de notification"),
			Help: lang.T(
				"The apiKey that you chose if you registered the callback URL with Sonatel. Once it is set, callbacks without it are refused.",
				"L’apiKey que vous avez choisie si vous avez déclaré l’URL de notification chez Sonatel. Une fois saisie, les notifications qui ne la portent pas sont refusées."),
		},
		{
			Name: signingSecret, Type: provider.FieldSecret, Rare: true, Label: lang.T("Signing secret", "Secret de signature"),
			Help: lang.T(
				"Only if Sonatel signs your callbacks. Once it is set, unsigned ones are refused.",
				"Seulement si Sonatel signe vos notifications. Une fois saisi, celles qui ne sont pas signées sont refusées."),
		},
		{
			Name: apiKey, Type: provider.FieldSecret, Rare: true, Label: lang.T("API key", "Clé d’API"),
			Help: lang.T("Only if your contract asks for an X-Api-Key header.", "Seulement si votre contrat demande un en-tête X-Api-Key."),
		},
		{
			Name: tokenPath, Type: provider.FieldChoice, Choices: []string{currentTokenPath, olderTokenPath},
			Label: lang.T("Token path", "Chemin du jeton"),
			Help:  lang.T("Change it only if your site uses the older path.", "Ne le changez que si votre site utilise l’ancien chemin."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("Copy here your application’s client ID and client secret, and your merchant code.",
			"Copiez ici l’identifiant client et le secret client de votre application, ainsi que votre code marchand."),
		lang.T("Ask Sonatel to approve the transaction search for that application. It is approved separately from QR codes, and no payment can be confirmed without it.",
			"Demandez à Sonatel d’autoriser la recherche de transactions pour cette application. Elle s’autorise séparément des codes QR, et aucun paiement ne peut être confirmé sans elle."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL in the X-Callback-Url header of each QR code, or register it once with Sonatel.",
			"Faites envoyer par votre site l’URL de notification dans l’en-tête X-Callback-Url de chaque code QR, ou déclarez-la une fois chez Sonatel."),
		lang.T("Always give each QR code a reference, and register that reference with Pokea, so that a payment is found even if its callback is lost.",
			"Donnez toujours une référence à chaque code QR et enregistrez-la auprès de Pokea : le paiement sera retrouvé même si sa notification se perd."),
	},
	Callbacks:    provider.CallbackSpec{Headers: []string{"Authorization", signatureHeader}},
	Registration: provider.RegistrationSpec{IDName: "transactionId"},
	API: provider.APISpec{
		TestURL: "https://api.sandbox.orange-sonatel.com", LiveURL: "https://api.orange-sonatel.com", TestRate: 60,
	},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{codeOf(s)} }
