// Package flutterwave speaks Flutterwave's v3 and v4 APIs and reads its three shapes of callback. A payment is
// one attempt: the payer can retry, so several share the merchant's reference.
package flutterwave

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is Flutterwave.
type Provider struct{}

const (
	secretHash   = "secret_hash"
	secretKey    = "secret_key"
	clientID     = "client_id"
	clientSecret = "client_secret"
	tokenURL     = "token_url"
)

var onlyV4 = lang.T("Only for API v4, in place of the secret key.", "Seulement pour l’API v4, à la place de la clé secrète.")

var spec = provider.Spec{
	ID: "flutterwave", Name: "Flutterwave",
	Countries: []string{"NG", "GH", "KE", "UG", "RW", "TZ", "ZM", "ZA", "CM", "CI", "SN"},
	Evidence: lang.T(
		"API v3 follows Flutterwave’s documentation and SDKs. API v4 rests mostly on public integrations.",
		"L’API v3 suit la documentation et les SDK de Flutterwave. L’API v4 repose surtout sur des intégrations publiques."),
	ProofNote: lang.T(
		"A signed v4 webhook is believed. For any other, Pokea takes a payment’s outcome and amount from Flutterwave’s API.",
		"Un webhook v4 signé fait foi. Pour tous les autres, Pokea demande le résultat et le montant du paiement à l’API de Flutterwave."),
	Fields: []provider.Field{
		{
			Name: secretHash, Type: provider.FieldSecret, Required: true, Label: lang.T("Secret hash", "Hash secret"),
			Help: lang.T("The one you chose in Settings > Webhooks.", "Celui que vous avez choisi dans Settings > Webhooks."),
		},
		{
			Name: secretKey, Type: provider.FieldSecret, Label: lang.T("Secret key", "Clé secrète"),
			Help: lang.T("It starts with FLWSECK. Needed unless you use API v4.", "Elle commence par FLWSECK. Indispensable, sauf si vous utilisez l’API v4."),
		},
		{Name: clientID, Label: lang.T("Client ID", "Identifiant client"), Help: onlyV4},
		{Name: clientSecret, Type: provider.FieldSecret, Label: lang.T("Client secret", "Secret client"), Help: onlyV4},
		provider.BaseURLField(),
		{
			Name: tokenURL, Type: provider.FieldURL, Label: lang.T("Token address", "Adresse des jetons"),
			Help: lang.T("Leave empty unless Flutterwave gave you another for API v4.", "Laissez vide, sauf si Flutterwave vous en a donné une autre pour l’API v4."),
		},
	},
	Steps: []lang.Text{
		lang.T("In Flutterwave’s dashboard, copy the secret key or, for API v4, the client ID and client secret.",
			"Dans le tableau de bord Flutterwave, copiez la clé secrète ou, pour l’API v4, l’identifiant client et le secret client."),
	},
	StepsWithURL: []lang.Text{
		lang.T("In Settings > Webhooks, paste the callback URL and choose a long secret hash. Test and live must each have their own URL and hash.",
			"Dans Settings > Webhooks, collez l’URL de notification et choisissez un long hash secret. Le mode test et le mode réel doivent avoir chacun leur URL et leur hash."),
		lang.T("Tick every box on that page, retries included, and save.",
			"Cochez toutes les cases de cette page, y compris les nouvelles tentatives, puis enregistrez."),
	},
	Rules:        payment.Rules{NewerIDs: v4Prefix},
	Callbacks:    provider.CallbackSpec{Headers: []string{signatureHeader, hashHeader}},
	Registration: provider.RegistrationSpec{IDName: "id"},
	API:          provider.APISpec{TestURL: v3Host, LiveURL: v3Host, Sandboxes: []string{"developersandbox-api."}},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[secretKey], s[clientID]} }

func hasV3(a provider.Account) bool { return a.Settings[secretKey] != "" }
func hasV4(a provider.Account) bool {
	return a.Settings[clientID] != "" && a.Settings[clientSecret] != ""
}

func keyPrefix(live bool) string {
	if live {
		return "FLWSECK-"
	}
	return "FLWSECK_TEST-"
}

// Check implements provider.Checker. Test and live share v3's host, so only the key keeps them apart.
func (Provider) Check(a provider.Account) error {
	switch s := a.Settings; {
	case s[clientID] != "" && s[clientSecret] == "":
		return fault.Required("settings." + clientSecret)
	case s[clientID] == "" && s[clientSecret] != "":
		return fault.Required("settings." + clientID)
	case !hasV3(a) && !hasV4(a):
		return fault.Invalid("settings."+secretKey, lang.T(
			"Give the secret key or, for API v4, the client ID and client secret.",
			"Indiquez la clé secrète ou, pour l’API v4, l’identifiant client et le secret client."))
	case strings.HasPrefix(s[secretKey], "FLWPUBK"), strings.HasPrefix(s[secretKey], keyPrefix(!a.Live)):
		return fault.Invalid("settings."+secretKey, lang.T(
			"This is a public key, or a key for the other mode. Use the one that starts with %s.",
			"C’est une clé publique, ou une clé de l’autre mode. Utilisez celle qui commence par %s.").With(keyPrefix(a.Live)))
	}
	return nil
}
