package operator

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

// An archive is a zip of files with one JSON record a line. After its first error it does nothing.
type archive struct {
	zip  *zip.Writer
	now  time.Time
	file *json.Encoder
	err  error
}

func (a *archive) begin(name string) {
	if a.err == nil {
		var file io.Writer
		file, a.err = a.zip.CreateHeader(&zip.FileHeader{Name: name + ".jsonl", Method: zip.Deflate, Modified: a.now})
		a.file = json.NewEncoder(file)
	}
}

// ok reports whether the archive is still good, given the outcome of a read.
func (a *archive) ok(err error) bool {
	a.err = cmp.Or(a.err, err)
	return a.err == nil
}

func (a *archive) add(record any) {
	if a.err == nil {
		a.err = a.file.Encode(record)
	}
}

// addPages reads a list to its end, one page in memory at a time, and gives each item to add.
func addPages[T any](a *archive, size int, read func(database.Paging) (database.Page[T], error), add func(T)) {
	for paging, more := (database.Paging{Limit: size}), true; more && a.err == nil; {
		page, err := read(paging)
		if !a.ok(err) {
			return
		}
		for _, item := range page.Data {
			add(item)
		}
		paging.After, more = page.Next, page.HasMore
	}
}

func addList[T any](a *archive, read func(database.Paging) (database.Page[T], error)) {
	addPages(a, database.MaxLimit, read, func(item T) { a.add(item) })
}

// Export writes all of a tenant's records as a zip. They are in the API's forms, so there is no credential, key,
// signing secret or callback URL among them.
func (s *Service) Export(ctx context.Context, t tenants.Tenant, w io.Writer) error {
	a := &archive{zip: zip.NewWriter(w), now: s.Now()}
	s.exportTeam(ctx, a, t)
	for _, live := range []bool{true, false} {
		scope, folder := payment.Scope{Tenant: t.ID, Live: live}, "test/"
		if live {
			folder = "live/"
		}
		s.exportConnections(ctx, a, scope, folder)
		s.exportBooks(ctx, a, scope, folder)
	}
	if a.err != nil {
		return fmt.Errorf("export %s: %w", t.ID, a.err)
	}
	return a.zip.Close()
}

func (s *Service) exportBooks(ctx context.Context, a *archive, scope payment.Scope, folder string) {
	a.begin(folder + "payments")
	for _, kind := range []payment.Kind{payment.KindPayment, payment.KindRefund, payment.KindPayout} {
		addPages(a, database.MaxLimit, func(p database.Paging) (database.Page[payment.Payment], error) {
			return s.Ledger.Payments(ctx, scope, ledger.Filter{Kind: kind}, p)
		}, func(p payment.Payment) { a.add(p.View()) })
	}
	a.begin(folder + "events")
	addList(a, func(p database.Paging) (database.Page[json.RawMessage], error) {
		return s.Ledger.Feed(ctx, scope, payment.EventTypes(), p)
	})
	a.begin(folder + "endpoints")
	if endpoints, err := s.Deliveries.Endpoints(ctx, scope); a.ok(err) {
		for _, endpoint := range endpoints {
			a.add(endpoint)
		}
	}
	a.begin(folder + "deliveries")
	addList(a, func(p database.Paging) (database.Page[delivery.Delivery], error) {
		page, err := s.Deliveries.Deliveries(ctx, scope, delivery.Filter{}, p)
		return page, cmp.Or(err, s.Deliveries.WithAttempts(ctx, page.Data))
	})
	a.begin(folder + "gaps")
	for _, state := range []gap.State{gap.Open, gap.Closed, gap.Accepted, gap.Dismissed} {
		addList(a, func(p database.Paging) (database.Page[gap.Gap], error) {
			return s.Gaps.List(ctx, scope, gap.Filter{State: state}, p)
		})
	}
	a.begin(folder + "alerts")
	addList(a, func(p database.Paging) (database.Page[alert.Alert], error) { return s.Alerts.List(ctx, scope, "", p) })
}

// callbacksAtOnce is small because a callback can be large.
const callbacksAtOnce = 100

func (s *Service) exportConnections(ctx context.Context, a *archive, scope payment.Scope, folder string) {
	var rows []struct{ ID payment.ConnectionID } // deleted ones too, whose payments remain
	a.ok(s.DB.In(ctx).Table("connections").Select("id").Order("id").Find(&rows, "tenant_id = ? AND live = ?", scope.Tenant, scope.Live).Error)
	var connections []*connection.Connection
	a.begin(folder + "connections")
	for _, row := range rows {
		c, err := s.Connections.ByID(ctx, row.ID)
		if !a.ok(err) {
			return
		}
		settings, _ := c.PublicSettings()
		connections = append(connections, c)
		a.add(struct {
			ID        payment.ConnectionID `json:"id"`
			Provider  payment.ProviderID   `json:"provider"`
			Name      string               `json:"name"`
			Currency  payment.Currency     `json:"currency"`
			Settings  provider.Settings    `json:"settings"`
			Deleted   bool                 `json:"deleted"`
			CreatedAt time.Time            `json:"created_at"`
		}{c.ID, c.Spec().ID, c.Title(), c.Account.Currency, settings, c.Deleted, c.CreatedAt})
	}
	a.begin(folder + "callbacks")
	for _, c := range connections {
		addPages(a, callbacksAtOnce, func(p database.Paging) (database.Page[ledger.Callback], error) {
			return s.Ledger.WholeCallbacks(ctx, c.ID, p)
		}, func(callback ledger.Callback) {
			if body, err := s.Ingress.Body(c, callback); a.ok(err) {
				a.add(struct {
					ledger.Callback
					Body string `json:"body"`
				}{callback, body})
			}
		})
	}
}

func (s *Service) exportTeam(ctx context.Context, a *archive, t tenants.Tenant) {
	a.begin("shop")
	a.add(struct {
		ID        payment.TenantID `json:"id"`
		Name      string           `json:"name"`
		Country   string           `json:"country"`
		Currency  payment.Currency `json:"currency"`
		TimeZone  string           `json:"time_zone"`
		Language  lang.Language    `json:"language"`
		CreatedAt time.Time        `json:"created_at"`
	}{t.ID, t.Name, t.Country, t.Currency, t.TimeZone, t.Language, t.CreatedAt})
	a.begin("members")
	if members, err := s.Tenants.Members(ctx, t.ID); a.ok(err) {
		for _, member := range members {
			a.add(struct {
				Email string       `json:"email"`
				Role  tenants.Role `json:"role"`
			}{member.Email, member.Role})
		}
	}
	a.begin("audit")
	addPages(a, database.MaxLimit, func(p database.Paging) (database.Page[tenants.Entry], error) {
		return s.Tenants.AuditLog(ctx, t.ID, "", p)
	}, func(e tenants.Entry) {
		a.add(struct {
			At      time.Time      `json:"at"`
			Live    *bool          `json:"livemode"`
			Actor   string         `json:"actor"`
			Address string         `json:"address"`
			Action  tenants.Action `json:"action"`
			Subject string         `json:"subject"`
			Role    tenants.Role   `json:"role,omitzero"`
		}{e.At, e.Live, e.Actor, e.Address, e.Action, e.Subject, e.Role})
	})
}
