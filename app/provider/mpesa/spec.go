// Package mpesa speaks Safaricom's Daraja protocol for M-Pesa in Kenya: push (STK) results, C2B validation and
// confirmation, the results of payouts, reversals and status requests, two look-ups and the Pull listing.
//
// Daraja signs nothing, so a callback rests on its secret URL, its source address and, for a push, a look-up.
package mpesa

import (
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Provider is M-Pesa.
type Provider struct{}

// The settings.
const (
	shortcode          = "shortcode"
	otherShortcodes    = "other_shortcodes"
	consumerKey        = "consumer_key"
	consumerSecret     = "consumer_secret"
	passkey            = "passkey"
	initiatorName      = "initiator_name"
	securityCredential = "security_credential"
	sourceNetworks     = "source_networks"
	validation         = "validation"
)

// The routes.
const (
	routeSTK          = "stk"
	routeConfirmation = "confirmation"
	routeValidation   = "validation"
	routeResult       = "result"
	routeTimeout      = "timeout"
)

const onlyRegistered = "registered"

var spec = provider.Spec{
	ID: "mpesa", Name: "M-Pesa", Countries: []string{"KE"}, Currencies: []payment.Currency{kes},
	Evidence: lang.T(
		"Built from Safaricom’s Daraja documentation and from traffic that integrators have published.",
		"Fondé sur la documentation Daraja de Safaricom et sur des échanges publiés par des intégrateurs."),
	ProofNote: lang.T(
		"Nothing is signed. With API credentials, a push is confirmed by a look-up; the rest relies on the secret URL and, when live, on Safaricom’s addresses.",
		"Rien n’est signé. Avec des identifiants d’API, un paiement push est confirmé auprès de Safaricom ; le reste repose sur l’URL secrète et, en mode réel, sur les adresses de Safaricom."),
	Fields: []provider.Field{
		{
			Name: shortcode, Required: true, Label: lang.T("Shortcode", "Code marchand (shortcode)"),
			Help: lang.T("Your paybill number. For a till, the store or head office number.",
				"Votre numéro Paybill. Pour une caisse (till), le numéro du magasin ou du siège."),
		},
		{
			Name: otherShortcodes, Label: lang.T("Till numbers", "Numéros de caisse"),
			Help: lang.T("Other numbers of the same account, separated by commas. A payment to a number that is not listed is held.",
				"Les autres numéros du même compte, séparés par des virgules. Un paiement vers un numéro non indiqué est mis en attente."),
		},
		{
			Name: consumerKey, Type: provider.FieldSecret, Label: lang.T("Consumer key", "Clé d’application (consumer key)"),
			Help: lang.T("From a Daraja app made for Pokea alone: two programs that share an app cancel each other’s tokens.",
				"Celle d’une application Daraja réservée à Pokea : deux programmes qui partagent une application s’annulent leurs jetons."),
		},
		{
			Name: consumerSecret, Type: provider.FieldSecret, Label: lang.T("Consumer secret", "Secret d’application (consumer secret)"),
			Help: lang.T("From the same Daraja app.", "Celui de la même application Daraja."),
		},
		{
			Name: passkey, Type: provider.FieldSecret, Label: lang.T("Passkey", "Clé M-Pesa Express (passkey)"),
			Help: lang.T("Your M-Pesa Express passkey. It lets Pokea confirm each push, and recover those whose callback is lost.",
				"Elle permet à Pokea de confirmer chaque paiement push et de rattraper ceux dont la notification se perd."),
		},
		{
			Name: initiatorName, Label: lang.T("Initiator name", "Nom de l’initiateur"),
			Help: lang.T("An API operator who may ask for a transaction’s status. It lets Pokea check a payment by its receipt.",
				"Un opérateur d’API autorisé à consulter l’état d’une transaction. Il permet à Pokea de vérifier un paiement par son reçu."),
		},
		{
			Name: securityCredential, Type: provider.FieldSecret, Label: lang.T("Security credential", "Identifiant de sécurité (security credential)"),
			Help: lang.T("The initiator’s password, encrypted with Safaricom’s certificate. That password lasts 90 days.",
				"Le mot de passe de l’initiateur, chiffré avec le certificat de Safaricom. Ce mot de passe est valable 90 jours."),
		},
		{
			Name: sourceNetworks, Type: provider.FieldNetworks, Label: lang.T("Safaricom’s addresses", "Adresses de Safaricom"),
			Help: lang.T("Leave empty to use Safaricom’s published list. A live callback from elsewhere is held until it is confirmed.",
				"Laissez vide pour utiliser la liste publiée par Safaricom. En mode réel, une notification venue d’ailleurs est mise en attente jusqu’à confirmation."),
		},
		{
			Name: validation, Type: provider.FieldChoice, Choices: []string{"all", onlyRegistered},
			Label: lang.T("Payments to let through", "Paiements à laisser passer"),
			Help: lang.T("If Safaricom has turned validation on for you, “registered” refuses any account number that is not a registered, unpaid reference.",
				"Si Safaricom a activé la validation pour vous, « registered » refuse tout numéro de compte qui n’est pas une référence enregistrée et impayée."),
		},
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("On the Daraja portal, create an app for Pokea. Copy its consumer key and secret, and your passkey, into Pokea.",
			"Sur le portail Daraja, créez une application pour Pokea. Copiez dans Pokea sa clé, son secret et votre passkey."),
	},
	StepsWithURL: []lang.Text{
		lang.T("In each push, set CallBackURL to the stk URL, then register the payment with Pokea under its CheckoutRequestID.",
			"Dans chaque demande push, mettez l’URL stk dans CallBackURL, puis enregistrez le paiement auprès de Pokea sous son CheckoutRequestID."),
		lang.T("For paybill and till payments, register the confirmation and validation URLs with Daraja. A live shortcode takes them once: delete the old ones on the portal first.",
			"Pour les paiements Paybill et en caisse, enregistrez les URL confirmation et validation auprès de Daraja. Un code réel ne les accepte qu’une fois : supprimez d’abord les anciennes sur le portail."),
		lang.T("In payouts and reversals, set ResultURL to the result URL and QueueTimeOutURL to the timeout URL.",
			"Dans les versements et les annulations, mettez l’URL result dans ResultURL et l’URL timeout dans QueueTimeOutURL."),
		lang.T("Register your shortcode for Daraja’s Pull API, so that Pokea can find missed payments each day.",
			"Inscrivez votre code marchand à l’API Pull de Daraja, pour que Pokea retrouve chaque jour les paiements manqués."),
	},
	Rules: payment.Rules{TypedReferences: true, Twins: true},
	Callbacks: provider.CallbackSpec{
		Routes: []string{routeSTK, routeConfirmation, routeValidation, routeResult, routeTimeout}, Headers: []string{shortcodeHeader},
	},
	Registration: provider.RegistrationSpec{Needed: true, IDName: "CheckoutRequestID"},
	API: provider.APISpec{
		TestURL: "https://sandbox.safaricom.co.ke", LiveURL: "https://api.safaricom.co.ke", TestRate: 5, ListingDepth: 48 * time.Hour,
	},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(settings provider.Settings) []string { return shortcodes(settings) }

func shortcodes(settings provider.Settings) []string {
	return provider.SplitList(settings[shortcode] + "," + settings[otherShortcodes])
}

// needs pairs each credential with another that it is useless without.
var needs = [][2]string{
	{consumerKey, consumerSecret}, {consumerSecret, consumerKey}, {passkey, consumerKey},
	{initiatorName, securityCredential}, {securityCredential, initiatorName}, {initiatorName, consumerKey},
}

// Check refuses half a set of credentials, which would silently leave payments unconfirmed.
func (Provider) Check(account provider.Account) error {
	const digits = "0123456789"
	s := account.Settings
	if strings.Trim(s[shortcode], digits) != "" {
		return fault.Invalid("settings."+shortcode, lang.T(
			"Enter one shortcode, in digits only, such as 600123.", "Saisissez un seul code, en chiffres uniquement, comme 600123."))
	}
	if strings.Trim(strings.Join(provider.SplitList(s[otherShortcodes]), ""), digits) != "" {
		return fault.Invalid("settings."+otherShortcodes, lang.T(
			"Enter numbers separated by commas, such as 7000123, 7000124.", "Saisissez des numéros séparés par des virgules, comme 7000123, 7000124."))
	}
	for _, pair := range needs {
		if s[pair[0]] != "" && s[pair[1]] == "" {
			return fault.Invalid("settings."+pair[1], lang.T(
				"This is required when %s is set.", "Ce champ est obligatoire quand %s est renseigné.").With(pair[0]))
		}
	}
	return nil
}
