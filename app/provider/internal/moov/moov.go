// Package moov holds what the two Moov Money protocols that have only a look-up share.
package moov

import (
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

// The names of the settings.
const (
	Username = "username"
	Password = "password"
)

// The texts that describe both protocols.
var (
	Evidence = lang.T(
		"Moov publishes no specification. This follows several public integrations.",
		"Moov ne publie aucune spécification. Ce connecteur s’appuie sur plusieurs intégrations publiques.")
	ProofNote = lang.T(
		"Moov sends no callback: Pokea asks it about each registered payment. The amount is the registered one.",
		"Moov n’envoie aucune notification : Pokea l’interroge sur chaque paiement enregistré. Le montant est celui que vous avez enregistré.")
	Warning = lang.T(
		"These credentials can also send money. Pokea only asks for statuses, but ask Moov whether it can give you read-only ones.",
		"Ces identifiants permettent aussi d’envoyer de l’argent. Pokea ne fait que consulter des statuts, mais demandez à Moov s’il peut vous en fournir en lecture seule.")
)

// CertificateField lets a merchant trust Moov's private authority, so that TLS is always verified.
func CertificateField() provider.Field {
	return provider.Field{
		Name: "ca_certificate", Type: provider.FieldCertificate, Label: lang.T("Moov’s certificate", "Certificat de Moov"),
		Help: lang.T(
			"Only if Moov’s server uses a private certificate: paste its authority’s certificate, in PEM form.",
			"Seulement si le serveur de Moov utilise un certificat privé : collez le certificat de son autorité, au format PEM."),
	}
}

// CheckID refuses an answer that names another payment, and an outcome that names none: Moov uses the same
// codes for a payment and for the query itself.
func CheckID(o payment.Observation, named string) error {
	if named != string(o.TransactionID) && (named != "" || o.Status.Final()) {
		return lookup.OtherPayment()
	}
	return nil
}
