package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// maxLines bounds each list in a mail.
const maxLines = 100

// A letter is a mail's text. With no subject there is nothing to send.
type letter struct {
	subject, body string
	tenant        payment.TenantID // if it is about only one
}

var (
	subjectOne      = lang.T("%s: %s", "%s : %s")
	subjectResolved = lang.T("Resolved. %s", "Résolu. %s")
	subjectMany     = lang.T("%d alerts in %s", "%d alertes dans %s")
	subjectManyOver = lang.T("%d alerts resolved in %s", "%d alertes résolues dans %s")
	subjectMixed    = lang.T("Alerts in %s: %d open, %d resolved", "Alertes dans %s (en cours : %d, résolues : %d)")
	manyShops       = lang.T("%d shops", "%d boutiques")
	headingOver     = lang.T("Resolved:", "Résolu :")
	since           = lang.T("%s (since %s)", "%s (depuis le %s)")
	andMore         = lang.T("… and %d more", "… et %d de plus")
	alertsLink      = lang.T("See the alerts: %s/alerts", "Voir les alertes : %s/alerts")
	signature       = lang.T("-- \nPokea. To choose which mails you get: %s/alerts/mail", "-- \nPokea. Pour choisir vos e-mails : %s/alerts/mail")
)

// alertLetter writes one mail for any number of notices. Those that need the same advice share a paragraph.
func (s *Service) alertLetter(l lang.Language, notices []notice) letter {
	if len(notices) == 0 {
		return letter{}
	}
	var advices, over []string
	lines, shops := map[string][]string{}, map[payment.TenantID]bool{}
	for _, n := range notices {
		if shops[n.TenantID] = true; n.ResolvedAt != nil {
			over = append(over, subjectOne.With(n.Shop, n.Recovery(l)).In(l))
			continue
		}
		advice, opened := n.Advice(l), n.OpenedAt.In(tenants.Tenant{TimeZone: n.TimeZone}.Zone())
		if !slices.Contains(advices, advice) {
			advices = append(advices, advice)
		}
		lines[advice] = append(lines[advice], since.With(subjectOne.With(n.Shop, n.Title(l)).In(l), l.Time(opened)).In(l))
	}
	var paragraphs []string
	for _, advice := range advices {
		paragraphs = append(paragraphs, list(l, lines[advice]), advice)
	}
	if len(over) > 0 {
		paragraphs = append(paragraphs, headingOver.In(l)+"\n"+list(l, over))
	}

	made, where := letter{body: s.sign(l, append(paragraphs, alertsLink.With(s.PublicURL).In(l)))}, manyShops.With(len(shops)).In(l)
	if len(shops) == 1 {
		made.tenant, where = notices[0].TenantID, notices[0].Shop
	}
	switch open := len(notices) - len(over); {
	case len(notices) == 1 && open == 1:
		made.subject = subjectOne.With(where, notices[0].Title(l)).In(l)
	case len(notices) == 1:
		made.subject = subjectResolved.With(over[0]).In(l)
	case len(over) == 0:
		made.subject = subjectMany.With(open, where).In(l)
	case open == 0:
		made.subject = subjectManyOver.With(len(over), where).In(l)
	default:
		made.subject = subjectMixed.With(where, open, len(over)).In(l)
	}
	return made
}

func list(l lang.Language, lines []string) string {
	text := "- " + strings.Join(lines[:min(len(lines), maxLines)], "\n- ")
	if len(lines) > maxLines {
		text += "\n" + andMore.With(len(lines)-maxLines).In(l)
	}
	return text
}

func (s *Service) sign(l lang.Language, paragraphs []string) string {
	return fmt.Sprintf("%s\n\n%s\n", strings.Join(paragraphs, "\n\n"), signature.With(s.PublicURL).In(l))
}
