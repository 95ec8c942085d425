package tenants

import (
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
)

func (s *Store) invitationURL(token string) string { return s.PublicURL + "/invitations/" + token }

// Summary says in one sentence who offers what.
func (o Offer) Summary() lang.Text {
	const most = 5
	names := strings.Join(o.TenantNames[:min(len(o.TenantNames), most)], ", ")
	shops := lang.T(names, names)
	switch more := len(o.TenantNames) - most; {
	case o.Handover():
		return lang.T("%s offers to hand the shop %s over to you.", "%s vous propose de reprendre la boutique %s.").With(o.OrganisationName, names)
	case o.Whole():
		shops = lang.T("all of its shops", "toutes ses boutiques")
	case names == o.OrganisationName:
		shops = lang.T("its team", "son équipe")
	case more > 0:
		shops = lang.T("%s and %d more", "%s et %d de plus").With(names, more)
	}
	return lang.T(
		o.OrganisationName+" invites you to "+shops.EN+", with the role “"+o.Role.Title().EN+"”.",
		o.OrganisationName+" vous invite dans "+shops.FR+", avec le rôle « "+o.Role.Title().FR+" ».")
}

// An invitation quotes names that its sender chose, so a throwaway account gets few mailed, and links after that.
var unverifiedMails = limit.Rule{Name: "invitations by unverified owners", Count: 5, Per: 24 * time.Hour}

func (s *Store) mayMail(tx *gorm.DB, organisation OrganisationID) (verified bool, err error) {
	if !s.Mail.Enabled() {
		return false, nil
	}
	err = tx.Raw(`SELECT EXISTS (SELECT FROM memberships JOIN users u ON u.id = user_id WHERE organisation_id = ? AND role = 'owner' AND verified)`,
		organisation).Scan(&verified).Error
	if err != nil || verified {
		return verified, err
	}
	if err = s.limits.TakeIn(tx, unverifiedMails.For(limit.ID(organisation))); fault.Is(err, fault.KindLimited) {
		return false, nil
	}
	return err == nil, err
}

// mailInvitation writes in the reader's language or, to a newcomer, in the shop's.
func (s *Store) mailInvitation(tx *gorm.DB, token string) error {
	offer, err := s.offer(tx, token)
	if err != nil {
		return err
	}
	var language lang.Language
	err = tx.Raw(`SELECT coalesce((SELECT language FROM users WHERE email = ?),
		(SELECT language FROM tenants WHERE organisation_id = ? ORDER BY id = ? DESC, id LIMIT 1), '')`,
		offer.Email, offer.Organisation, offer.Tenant).Scan(&language).Error
	if err != nil {
		return err
	}
	body := lang.T(
		"To answer an invitation on Pokea, which keeps track of mobile money payments, open this link within %d days:\n\n%s\n\n%s\n\n"+
			"Sent at the request of %s. If you were not expecting it, ignore it: nothing happens unless you accept.\n",
		"Pour répondre à une invitation sur Pokea, qui suit les paiements mobile money, ouvrez ce lien dans les %d jours :\n\n%s\n\n%s\n\n"+
			"Envoyé à la demande de %s. Si vous ne l’attendiez pas, ignorez ce message : rien ne se passe sans votre accord.\n",
	).With(int(InvitationLife.Hours()/24), s.invitationURL(token), offer.Summary().In(language), offer.Inviter)
	return s.Mail.SendIn(tx, mail.Message{
		Kind: mail.Invitation, To: offer.Email, Tenant: offer.Tenant, Source: limit.ID(offer.Organisation), Body: body.In(language),
		Subject: lang.T("Invitation from %s on Pokea", "Invitation de %s sur Pokea").With(offer.OrganisationName).In(language),
	})
}
