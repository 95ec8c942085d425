// Package wave speaks Wave's protocol: callbacks for checkouts and direct payments under either of its
// authentication strategies, look-ups of checkout sessions, and the wallet's daily listing.
package wave

import (
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is Wave.
type Provider struct{}

// The settings.
const (
	signingSecret    = "signing_secret"
	sharedSecret     = "shared_secret"
	previousSecret   = "previous_secret"
	apiKey           = "api_key"
	apiSigningSecret = "api_signing_secret"
	sourceNetworks   = "source_networks"
)

const (
	signatureHeader = "Wave-Signature"
	apiURL          = "https://api.wave.com" // Wave documents no sandbox.
)

var spec = provider.Spec{
	ID: "wave", Name: "Wave", Countries: []string{"SN", "CI", "ML", "BF", "GM", "UG"},
	Evidence: lang.T(
		"Built from parts of Wave’s documentation and from several public integrations that agree.",
		"Fondé sur une partie de la documentation de Wave et sur plusieurs intégrations publiques concordantes."),
	ProofNote: lang.T(
		"With a signing secret, Wave signs each callback. With a shared secret, checkouts are confirmed through Wave’s API and direct payments rest on the secret.",
		"Avec un secret de signature, Wave signe chaque notification. Avec un secret partagé, les paiements Checkout sont confirmés par l’API de Wave et les paiements directs reposent sur le secret."),
	Fields: []provider.Field{
		{
			Name: signingSecret, Type: provider.FieldSecret, Label: lang.T("Webhook signing secret", "Secret de signature du webhook"),
			Help: lang.T("Recommended. Wave shows it once, after you have given it the callback URL.",
				"Recommandé. Wave l’affiche une seule fois, après que vous lui avez donné l’URL de notification."),
		},
		{
			Name: sharedSecret, Type: provider.FieldSecret, Rare: true, Label: lang.T("Webhook shared secret", "Secret partagé du webhook"),
			Help: lang.T("Only if your webhook uses a shared secret instead. Checkouts then need the API key to be confirmed.",
				"Seulement si votre webhook utilise plutôt un secret partagé. La clé d’API est alors nécessaire pour confirmer les paiements Checkout."),
		},
		{
			Name: previousSecret, Type: provider.FieldSecret, Rare: true, Label: lang.T("Previous webhook secret", "Ancien secret du webhook"),
			Help: lang.T("While you change secrets, put the old one here. Remove it once you have deleted the old webhook.",
				"Pendant un changement de secret, mettez l’ancien ici. Retirez-le une fois l’ancien webhook supprimé."),
		},
		{
			Name: apiKey, Type: provider.FieldSecret, Label: lang.T("API key", "Clé d’API"),
			Help: lang.T("With Checkout and Balance access. It lets Pokea recover lost callbacks and reconcile each day.",
				"Avec les accès Checkout et Balance. Elle permet à Pokea de rattraper les notifications perdues et de faire le rapprochement chaque jour."),
		},
		{
			Name: apiSigningSecret, Type: provider.FieldSecret, Rare: true, Label: lang.T("API key’s signing secret", "Secret de signature de la clé d’API"),
			Help: lang.T("Only if the key was created with request signing.", "Seulement si la clé a été créée avec la signature des requêtes."),
		},
		{
			Name: sourceNetworks, Type: provider.FieldNetworks, Label: lang.T("Wave’s addresses", "Adresses de Wave"),
			Help: lang.T("If you list any, callbacks from elsewhere are refused. Wave’s list changes, so most shops leave this empty.",
				"Si vous en indiquez, les notifications venues d’ailleurs sont refusées. La liste de Wave évolue : la plupart des boutiques laissent ce champ vide."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In the developer section of the Wave Business Portal, create an API key with Checkout and Balance access, and copy it into Pokea.",
			"Dans la section développeur du portail Wave Business, créez une clé d’API avec les accès Checkout et Balance, puis copiez-la dans Pokea."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Add a webhook with Pokea’s callback URL. Choose the signing secret strategy, and the checkout, merchant and B2B payment events.",
			"Ajoutez un webhook avec l’URL de notification de Pokea. Choisissez le secret de signature, ainsi que les événements de paiement Checkout, marchand et B2B."),
		lang.T("Copy the secret that Wave then shows into this connection. Callbacks that come sooner are kept, and applied once you do.",
			"Copiez dans cette connexion le secret que Wave affiche alors. Les notifications reçues entre-temps sont conservées, puis traitées."),
		lang.T("If your key is restricted by IP address, add the address of Pokea’s server to its list.",
			"Si votre clé est limitée à certaines adresses IP, ajoutez-y celle du serveur de Pokea."),
	},
	Callbacks:    provider.CallbackSpec{Headers: []string{signatureHeader, "Authorization"}},
	Registration: provider.RegistrationSpec{IDName: "id (cos-…)"},
	API:          provider.APISpec{TestURL: apiURL, LiveURL: apiURL},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(settings provider.Settings) []string {
	return []string{settings[apiKey], settings[signingSecret], settings[sharedSecret]}
}

// Check keeps a connection to one strategy. It requires no secret, as Wave shows none until it has the URL.
func (Provider) Check(account provider.Account) error {
	switch s := account.Settings; {
	case s[signingSecret] != "" && s[sharedSecret] != "":
		return fault.Invalid("settings."+sharedSecret, lang.T(
			"A webhook has a signing secret or a shared secret, never both. Keep the one that you chose at Wave.",
			"Un webhook a un secret de signature ou un secret partagé, jamais les deux. Gardez celui que vous avez choisi chez Wave."))
	case s[previousSecret] != "" && s[signingSecret] == "" && s[sharedSecret] == "":
		return fault.Invalid("settings."+previousSecret, lang.T(
			"Enter the current webhook secret too.", "Saisissez aussi le secret actuel du webhook."))
	case s[apiSigningSecret] != "" && s[apiKey] == "":
		return fault.Invalid("settings."+apiKey, lang.T(
			"Enter the API key that this signing secret belongs to.", "Saisissez la clé d’API à laquelle appartient ce secret de signature."))
	}
	return nil
}
