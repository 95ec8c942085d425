package alert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/tenants"
)

// The summary goes out from firstHour in the shops' time zone. If Pokea is down until lastHour, that day has none.
const firstHour, lastHour = 7, 12

// Summarising is how often summaries that are due are looked for.
var Summarising = database.Turn{Name: "summaries", Every: 5 * time.Minute}

// Summarise is the chore that mails yesterday's figures to those who asked: one mail for each time zone in which
// they have shops.
func (s *Service) Summarise(ctx context.Context) error {
	now := s.Now()
	return Summarising.Take(ctx, s.DB, now, func(ctx context.Context) error {
		var wanted []struct {
			tenants.User
			TimeZone string
			Sent     string
		}
		err := s.DB.In(ctx).Raw(`SELECT DISTINCT u.id, u.email, u.language, t.time_zone, sent.day::text AS sent
			FROM alert_preferences p JOIN users u ON u.id = p.user_id JOIN memberships m ON m.user_id = u.id
			JOIN tenants t ON t.organisation_id = m.organisation_id AND (m.tenant_id IS NULL OR m.tenant_id = t.id)
			LEFT JOIN alert_summaries sent ON sent.user_id = u.id AND sent.time_zone = t.time_zone
			WHERE p.summary AND u.verified`).Scan(&wanted).Error
		for _, w := range wanted {
			local := now.In(tenants.Tenant{TimeZone: w.TimeZone}.Zone())
			if local.Hour() >= firstHour && local.Hour() < lastHour && w.Sent != local.Format(time.DateOnly) {
				err = errors.Join(err, s.summarise(ctx, w.User, w.TimeZone, local))
			}
		}
		return err
	})
}

func (s *Service) summarise(ctx context.Context, reader tenants.User, zone string, now time.Time) error {
	reach, err := s.Tenants.Reachable(ctx, reader.ID)
	if err != nil {
		return err
	}
	var shops []tenants.Tenant
	var ids []payment.TenantID
	for _, access := range reach {
		if access.Tenant.TimeZone == zone {
			shops, ids = append(shops, access.Tenant), append(ids, access.Tenant.ID)
		}
	}
	figures, err := s.Reports.Totals(ctx, shops, true, report.Yesterday(now))
	if err != nil {
		return err
	}
	open, err := s.CountOpen(ctx, true, ids...)
	if err != nil {
		return err
	}
	return s.mail(ctx, reader, func(tx *gorm.DB) (letter, error) {
		claim := tx.Exec(`INSERT INTO alert_summaries AS s (user_id, time_zone, day) VALUES (?, ?, ?)
			ON CONFLICT (user_id, time_zone) DO UPDATE SET day = excluded.day WHERE s.day < excluded.day`,
			reader.ID, zone, now.Format(time.DateOnly))
		if claim.RowsAffected == 0 || len(shops) == 0 {
			return letter{}, claim.Error
		}
		return s.summaryLetter(reader.Language, now.AddDate(0, 0, -1), shops, figures, open), nil
	})
}

var (
	summarySubject = lang.T("%s: summary of %s", "%s : résumé du %s")
	nothing        = lang.T("No payment", "Aucun paiement")
	collected      = lang.T("Collected: %s (payments: %d)", "Encaissé : %s (paiements : %d)")
	recovered      = lang.T("Found without a callback: %d", "Retrouvés sans notification : %d")
	stopped        = lang.T("With duplicate callbacks, sent on once: %d", "Notifiés en double, transmis une fois : %d")
	stillOpen      = lang.T("Open alerts: %d", "Alertes en cours : %d")
	dashboardLink  = lang.T("See the figures: %s/dashboard", "Voir les chiffres : %s/dashboard")
)

func (s *Service) summaryLetter(l lang.Language, day time.Time, shops []tenants.Tenant,
	figures map[payment.TenantID]*report.Figures, open map[payment.TenantID]int) letter {
	slices.SortStableFunc(shops, func(a, b tenants.Tenant) int { return open[b.ID] - open[a.ID] })
	var paragraphs []string
	for _, shop := range shops[:min(len(shops), maxLines)] {
		f, lines := figures[shop.ID], []string{nothing.In(l)}
		if f.Collected.Count > 0 {
			lines[0] = collected.With(spell(l, f.Collected.Amounts), f.Collected.Count).In(l)
		}
		for i, count := range []int64{f.Lost.Count, f.Duplicates.Count, int64(open[shop.ID])} {
			if count > 0 {
				lines = append(lines, []lang.Text{recovered, stopped, stillOpen}[i].With(count).In(l))
			}
		}
		paragraphs = append(paragraphs, fmt.Sprintf("%s\n%s", shop.Name, list(l, lines)))
	}
	if len(shops) > maxLines {
		paragraphs = append(paragraphs, andMore.With(len(shops)-maxLines).In(l))
	}
	made, where := letter{body: s.sign(l, append(paragraphs, dashboardLink.With(s.PublicURL).In(l)))}, manyShops.With(len(shops)).In(l)
	if len(shops) == 1 {
		made.tenant, where = shops[0].ID, shops[0].Name
	}
	made.subject = summarySubject.With(where, l.Date(day)).In(l)
	return made
}

func spell(l lang.Language, amounts report.Amounts) string {
	var sums []string
	for _, currency := range slices.Sorted(maps.Keys(amounts)) {
		sums = append(sums, payment.Money{Minor: amounts[currency], Currency: currency}.Format(l))
	}
	return strings.Join(sums, " + ")
}
