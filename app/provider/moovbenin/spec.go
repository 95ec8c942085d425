// Package moovbenin asks Moov Money in Benin about registered payments, over SOAP. Moov sends no callback there,
// and its answer has no amount.
package moovbenin

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/moov"
)

// Provider is Moov Money in Benin.
type Provider struct{}

const (
	accountToken = "token"
	cipherKey    = "key"
	namespace    = "namespace"

	keyLength = 32
)

var (
	namespaces   = []string{"http://api.merchant.tlc.com/", "http://api.checktransaction.tlc.com/"}
	withoutToken = lang.T("Only if you have no token.", "Seulement si vous n’avez pas de jeton.")
)

var spec = provider.Spec{
	ID: "moov-benin", Name: "Moov Money (Bénin)", Experimental: true,
	Countries: []string{"BJ"}, Currencies: []payment.Currency{"XOF"},
	Evidence: moov.Evidence, ProofNote: moov.ProofNote,
	NoAmount: true,
	Fields: []provider.Field{
		{
			Name: accountToken, Type: provider.FieldSecret, Label: lang.T("Token", "Jeton"),
			Help: lang.T("The one your site sends to Moov. Without it, fill in the next three fields.",
				"Celui que votre site envoie à Moov. À défaut, remplissez les trois champs suivants."),
		},
		{Name: moov.Username, Label: lang.T("Username", "Nom d’utilisateur"), Help: withoutToken},
		{Name: moov.Password, Type: provider.FieldSecret, Label: lang.T("Password", "Mot de passe"), Help: withoutToken},
		{Name: cipherKey, Type: provider.FieldSecret, Label: lang.T("Encryption key", "Clé de chiffrement"), Help: withoutToken},
		{
			Name: namespace, Type: provider.FieldChoice, Choices: namespaces, Label: lang.T("SOAP namespace", "Espace de noms SOAP"),
			Help: lang.T("Keep the first unless Moov’s documents give the other.", "Gardez le premier, sauf si les documents de Moov indiquent l’autre."),
		},
		moov.CertificateField(),
		provider.BaseURLField(),
	},
	Steps: []lang.Text{
		lang.T("Enter the token that your site uses with Moov, or else the username, password and encryption key that Moov gave you.",
			"Saisissez le jeton que votre site utilise avec Moov ou, à défaut, le nom d’utilisateur, le mot de passe et la clé de chiffrement remis par Moov."),
		moov.Warning,
		lang.T("Have your site register each payment with Pokea, with its amount and the referenceid that Moov returns.",
			"Faites enregistrer par votre site chaque paiement dans Pokea, avec son montant et le referenceid renvoyé par Moov."),
	},
	Registration: provider.RegistrationSpec{Needed: true, NeedsID: true, IDName: "referenceid"},
	API: provider.APISpec{
		TestURL: "https://testapimarchand2.moov-africa.bj:2010/com.tlc.merchant.api/UssdPush",
		LiveURL: "https://apimarchand.moov-africa.bj/com.tlc.merchant.api/UssdPush",
	},
}

// Spec implements provider.Provider.
func (Provider) Spec() *provider.Spec { return &spec }

// Accounts implements provider.Provider.
func (Provider) Accounts(s provider.Settings) []string { return []string{tokenOf(s)} }

// Check implements provider.Checker.
func (Provider) Check(a provider.Account) error {
	s := a.Settings
	if s[accountToken] != "" {
		return nil
	}
	if s[moov.Username]+s[moov.Password]+s[cipherKey] == "" {
		return fault.Invalid("settings."+accountToken, lang.T(
			"Give the token, or the username, password and key.", "Indiquez le jeton, ou bien le nom d’utilisateur, le mot de passe et la clé."))
	}
	for _, name := range []string{moov.Username, moov.Password, cipherKey} {
		if s[name] == "" {
			return fault.Required("settings." + name)
		}
	}
	if len(s[cipherKey]) != keyLength {
		return fault.Invalid("settings."+cipherKey, lang.T("Moov’s key has %d characters.", "La clé de Moov compte %d caractères.").With(keyLength))
	}
	return nil
}

// tokenOf returns the given token, else makes it as Moov prescribes: AES-256-CBC with a zero IV and PKCS#7.
func tokenOf(s provider.Settings) string {
	block, err := aes.NewCipher([]byte(s[cipherKey]))
	if s[accountToken] != "" || err != nil {
		return s[accountToken]
	}
	text := []byte("0:" + s[moov.Username] + ":" + s[moov.Password])
	padding := aes.BlockSize - len(text)%aes.BlockSize
	text = append(text, bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, make([]byte, aes.BlockSize)).CryptBlocks(text, text)
	return base64.StdEncoding.EncodeToString(text)
}
