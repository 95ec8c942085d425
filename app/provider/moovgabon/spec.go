// Package moovgabon receives the Result callback of Moov Money in Gabon. It is unsigned and has no amount, and
// no look-up is known that tells an outcome, so it counts only for a payment that the merchant has registered.
package moovgabon

import (
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is Moov Money in Gabon.
type Provider struct{}

const (
	sourceNetworks = "source_networks"
	conversationID = "conversation_id"
)

var spec = provider.Spec{
	ID: "moov-gabon", Name: "Moov Money (Gabon)", Experimental: true,
	Countries: []string{"GA"}, Currencies: []payment.Currency{"XAF"},
	Evidence: lang.T(
		"Moov publishes no specification. This follows two public integrations and one recorded success.",
		"Moov ne publie aucune spécification. Ce connecteur s’appuie sur deux intégrations publiques et un seul paiement réussi consigné."),
	ProofNote: lang.T(
		"Only the secret callback URL vouches for a payment: Moov cannot be asked to confirm it. The amount is the registered one.",
		"Seule l’URL de notification secrète atteste un paiement : Moov ne permet pas de le confirmer. Le montant est celui que vous avez enregistré."),
	NoAmount: true,
	Fields: []provider.Field{
		{
			Name: sourceNetworks, Type: provider.FieldNetworks, Label: lang.T("Moov’s IP addresses", "Adresses IP de Moov"),
			Help: lang.T("If Moov gave you a list. A callback from any other address then waits for you to confirm it.",
				"Si Moov vous en a remis la liste. Une notification venue d’une autre adresse attendra alors votre confirmation."),
		},
		provider.BaseURLField(),
	},
	StepsWithURL: []lang.Text{
		lang.T("Have your site send the callback URL as ResultURL with each payment request. Keep that URL secret.",
			"Faites envoyer par votre site l’URL de notification dans ResultURL, à chaque demande de paiement. Gardez cette URL secrète."),
		lang.T("Have your site register each payment with Pokea, with its amount and a random OriginatorConversationID.",
			"Faites enregistrer par votre site chaque paiement dans Pokea, avec son montant et un OriginatorConversationID aléatoire."),
		lang.T("Import Moov’s statement regularly: it is the only way to find a payment whose callback was lost.",
			"Importez régulièrement le relevé de Moov : c’est le seul moyen de retrouver un paiement dont la notification s’est perdue."),
	},
	Rules: payment.Rules{MerchantIDs: true},
	Registration: provider.RegistrationSpec{
		Needed: true, NeedsID: true, IDName: "OriginatorConversationID",
		Details: []provider.Field{{
			Name: conversationID, Label: lang.T("Moov’s ConversationID", "ConversationID de Moov"),
			Help: lang.T("From Moov’s immediate reply. A callback that does not repeat it is set aside.",
				"Il figure dans la réponse immédiate de Moov. Une notification qui ne le reprend pas est mise de côté."),
		}},
	},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider. Receiving takes no credentials, so nothing names the account.
func (Provider) Accounts(provider.Settings) []string { return nil }

// Register implements provider.Registrar.
func (Provider) Register(_ provider.Account, r *provider.Registration) error {
	r.Echo = payment.Digest(r.Details[conversationID])
	return nil
}
