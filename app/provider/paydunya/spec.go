// Package paydunya speaks PayDunya's checkout invoices. Every message carries the same hash of the Master Key,
// which binds no body and is itself a secret.
package paydunya

import (
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is PayDunya.
type Provider struct{}

const (
	masterKey    = "master_key"
	privateKey   = "private_key"
	accountToken = "token"
	referenceKey = "reference_key"

	host = "https://app.paydunya.com"
)

var perMode = lang.T("Test and live each have their own.", "Le mode test et le mode réel ont chacun leur valeur.")

var spec = provider.Spec{
	ID: "paydunya", Name: "PayDunya",
	Countries:  []string{"SN", "CI", "BJ", "BF", "TG", "ML"},
	Currencies: []payment.Currency{"XOF", "XAF"}, // Amounts are CFA francs, and name no currency.
	Evidence: lang.T(
		"Follows PayDunya’s own SDKs and shop plugin, and recorded sandbox answers.",
		"S’appuie sur les SDK et l’extension e-commerce de PayDunya, ainsi que sur des réponses de test consignées."),
	ProofNote: lang.T(
		"Notifications carry only a fixed secret, so Pokea takes the outcome and the amount from PayDunya’s status API.",
		"Les notifications ne portent qu’un secret fixe : Pokea demande donc le résultat et le montant à l’API de PayDunya."),
	Fields: []provider.Field{
		{
			Name: masterKey, Type: provider.FieldSecret, Required: true, Label: lang.T("Master Key", "Clé principale (Master Key)"),
			Help: lang.T("Not the Public Key, which Pokea does not need.", "À ne pas confondre avec la clé publique, dont Pokea n’a pas besoin."),
		},
		{Name: privateKey, Type: provider.FieldSecret, Required: true, Label: lang.T("Private Key", "Clé privée"), Help: perMode},
		{Name: accountToken, Type: provider.FieldSecret, Required: true, Label: lang.T("Token", "Jeton (Token)"), Help: perMode},
		{
			Name: referenceKey, Label: lang.T("Field with your order number", "Champ de votre numéro de commande"),
			Help: lang.T("Its name in custom_data. If empty, Pokea tries order_id, reference, order_reference and order_ref.",
				"Son nom dans custom_data. Par défaut, Pokea essaie order_id, reference, order_reference et order_ref."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("In your PayDunya account, copy the Master Key, and the Private Key and Token of this connection’s mode.",
			"Dans votre compte PayDunya, copiez la clé principale, puis la clé privée et le jeton du mode de cette connexion."),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as actions.callback_url with each invoice.",
			"Faites envoyer par votre site l’URL de notification dans actions.callback_url, à chaque facture."),
		lang.T("Have your site register each invoice’s token with Pokea, so that it is found even if its notification is lost.",
			"Faites enregistrer par votre site le jeton de chaque facture dans Pokea, pour la retrouver même si sa notification se perd."),
	},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "token"},
	API:          provider.APISpec{TestURL: host, LiveURL: host},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. The Master Key is left out, as test and live share it.
func (Provider) Accounts(s provider.Settings) []string { return []string{s[privateKey]} }
