package tenants

import (
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/mail"
)

// An accountLetter holds nothing that a user typed, since a stranger can have it sent to anyone. Its body takes a link.
type accountLetter struct {
	kind          mail.Kind
	subject, body lang.Text
}

var (
	verificationLetter = accountLetter{mail.Verification, lang.T("Confirm your email address", "Confirmez votre adresse e-mail"), lang.T(
		"Open this link within 7 days to confirm the address of your Pokea account:\n\n%s\n\n"+
			"If you did not sign up, ignore this mail. The address cannot be confirmed without you.\n",
		"Ouvrez ce lien dans les 7 jours pour confirmer l’adresse de votre compte Pokea :\n\n%s\n\n"+
			"Si vous n’avez pas créé de compte, ignorez cet e-mail. L’adresse ne peut pas être confirmée sans vous.\n")}
	resetLetter = accountLetter{mail.Reset, lang.T("Choose a new password", "Choisissez un nouveau mot de passe"), lang.T(
		"Open this link within an hour to choose a new password for Pokea:\n\n%s\n\n"+
			"If you did not ask for it, ignore this mail. Your password has not changed.\n",
		"Ouvrez ce lien dans l’heure pour choisir un nouveau mot de passe Pokea :\n\n%s\n\n"+
			"Si vous n’avez rien demandé, ignorez cet e-mail. Votre mot de passe n’a pas changé.\n")}

	passwordChangedLetter = accountNotice("Your Pokea password was changed", "Votre mot de passe Pokea a été modifié")
	secondFactorOnLetter  = accountNotice("Two-step sign-in to Pokea was turned on", "La connexion en deux étapes à Pokea a été activée")
	secondFactorOffLetter = accountNotice("Two-step sign-in to Pokea was turned off", "La connexion en deux étapes à Pokea a été désactivée")
)

func accountNotice(english, french string) accountLetter {
	return accountLetter{mail.Notice, lang.T(english, french), lang.T(
		english+".\n\nIf you did not expect this, choose a new password now and tell whoever runs your Pokea:\n\n%s\n",
		french+".\n\nSi cela vous surprend, choisissez vite un nouveau mot de passe et prévenez la personne qui gère votre Pokea :\n\n%s\n")}
}

func (s *Store) mailUser(tx *gorm.DB, to User, l accountLetter, link string) error {
	return s.Mail.SendIn(tx, mail.Message{
		Kind: l.kind, To: to.Email, Subject: l.subject.In(to.Language), Body: l.body.With(link).In(to.Language),
	})
}

// mailLink sends a one-time link. If the mail is refused, no token is left behind.
func (s *Store) mailLink(db *gorm.DB, to User, l accountLetter, p purpose, life time.Duration) error {
	return db.Transaction(func(tx *gorm.DB) error {
		link, err := s.issueLink(tx, to.ID, p, life)
		if err != nil {
			return err
		}
		return s.mailUser(tx, to, l, link)
	})
}

// notify tells a user of a change, if the address is known to be theirs.
func (s *Store) notify(tx *gorm.DB, to User, l accountLetter) error {
	if !to.Verified {
		return nil
	}
	return mailOptional(s.mailUser(tx, to, l, s.PublicURL+"/password"))
}

// mailOptional lets a change go ahead although mail is off or past its limits.
func mailOptional(err error) error {
	if _, refused := fault.As(err); refused {
		return nil
	}
	return err
}
