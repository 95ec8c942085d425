package ledger

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
)

// RefusedByTenant counts the held and rejected callbacks of many tenants in one mode, up to a ceiling for each.
func (l *Ledger) RefusedByTenant(ctx context.Context, shops []payment.TenantID, live bool, ceiling int) (map[payment.TenantID]int, error) {
	return database.Counts[payment.TenantID](ctx, l.DB, `SELECT tenant_id, least(sum((SELECT count(*) FROM (
		SELECT FROM callbacks WHERE connection_id = c.id AND state IN ('held', 'rejected') ORDER BY state, id LIMIT $3) some_of_them)), $3)::int
		FROM connections c WHERE tenant_id = ANY($1) AND live = $2 AND deleted_at IS NULL GROUP BY tenant_id`, shops, live, ceiling)
}

// SearchAcross finds the latest payments of many tenants, in one mode, by any id, a reference or a phone number of
// one of the countries. Amounts are left out: across shops they match too much.
func (l *Ledger) SearchAcross(ctx context.Context, shops []payment.TenantID, countries []string, live bool, text string, most int) ([]payment.Payment, error) {
	if text = payment.CleanText(text); text == "" || len(shops) == 0 {
		return nil, nil
	}
	latest := func() *gorm.DB {
		return l.DB.In(ctx).Where("tenant_id IN ? AND live = ? AND merged_into IS NULL", shops, live).Order("occurred_at DESC, id DESC").Limit(most)
	}
	var keys []payment.Key
	compact := strings.Join(strings.Fields(text), "")
	for _, kind := range []payment.Kind{payment.KindPayment, payment.KindRefund, payment.KindPayout} {
		keys = slices.Concat(keys, payment.KeysSpelt(kind, text), payment.KeysSpelt(kind, strings.ToUpper(compact)), payment.KeysSpelt(kind, strings.ToLower(compact)))
	}
	var phones []payment.Phone
	for _, country := range countries {
		if phone := payment.ParsePhone(text, country); phone != "" {
			phones = append(phones, phone)
		}
	}
	named := gorm.Expr(`SELECT payment_id FROM payment_keys WHERE tenant_id IN ? AND key IN ?
		UNION ALL SELECT ?::uuid UNION ALL SELECT payment_id FROM events WHERE id = ?`,
		shops, keys, id.Parse[payment.ID](text), id.Parse[payment.EventID](text))
	return l.payments(latest().Where("id = ANY(ARRAY(?))", database.UnionAll([]any{
		gorm.Expr(survivors, named),
		latest().Table("payments").Select("id").Where("reference_key = ? AND reference_key <> ''", payment.FoldReference(text)),
		latest().Table("payments").Select("id").Where("payer_phone IN ? AND payer_phone <> ''", phones),
	})))
}
