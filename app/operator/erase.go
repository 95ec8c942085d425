package operator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// Settling is the wait between closing a tenant and deleting its rows, in which the work under way for it ends.
const Settling = time.Minute

// Erase closes a tenant at once and for good, and has its rows deleted. typedName must be its name.
func (s *Service) Erase(ctx context.Context, tenant tenants.Tenant, typedName string, by tenants.UserID) error {
	if !strings.EqualFold(strings.Join(strings.Fields(typedName), " "), strings.Join(strings.Fields(tenant.Name), " ")) {
		return fault.Invalid("name", lang.T("This is not the shop’s name.", "Ce n’est pas le nom de la boutique."))
	}
	now := s.Now()
	err := s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		begun := tx.Exec(`INSERT INTO erasures (tenant_id, due_at) VALUES (?, ?) ON CONFLICT DO NOTHING`, tenant.ID, now.Add(Settling))
		if begun.RowsAffected == 0 {
			return begun.Error
		}
		if err := s.Tenants.Abandon(tx, tenant); err != nil {
			return err
		}
		return errors.Join(
			tx.Exec(`INSERT INTO suspensions (tenant_id, since, reason) VALUES (?, ?, '') ON CONFLICT DO NOTHING`, tenant.ID, now).Error,
			tx.Exec(`UPDATE connections SET deleted_at = ? WHERE tenant_id = ? AND deleted_at IS NULL`, now, tenant.ID).Error,
			tx.Exec(`DELETE FROM alerts WHERE tenant_id = ?`, tenant.ID).Error)
	})
	if err != nil {
		return fmt.Errorf("close %s: %w", tenant.ID, err)
	}
	s.Log.Info("a tenant is being erased", "tenant", tenant.ID, "user", by)
	return nil
}

// A Step deletes a tenant's rows from one table, with those of another that only they lead to.
type Step struct {
	Table, where   string
	Child, childOf string
}

const (
	byTenant     = `tenant_id = $1`
	byConnection = `connection_id = ANY(ARRAY(SELECT id FROM connections WHERE tenant_id = $1))`
)

// Steps cover the tables that can be large or that have no foreign key. The rest go with the tenant's own row.
var Steps = []Step{
	{Table: "runs", where: byTenant},
	{Table: "book_lines", where: byConnection},
	{Table: "polls", where: byConnection},
	{Table: "deliveries", where: byTenant, Child: "attempts", childOf: "delivery_id"},
	{Table: "payments", where: byTenant + ` AND merged_into IS NULL`, Child: "look_ups", childOf: "payment_id"},
	{Table: "payments", where: byTenant + ` AND merged_into IS NOT NULL`, Child: "look_ups", childOf: "payment_id"},
	{Table: "payment_keys", where: byTenant},
	{Table: "events", where: byTenant},
	{Table: "unplaced_observations", where: byConnection},
	{Table: "callbacks", where: byConnection},
	{Table: "notices", where: byConnection},
	{Table: "gaps", where: byTenant},
	{Table: "simulated_sales", where: byConnection},
	{Table: "audit_entries", where: byTenant},
}

const (
	batchRows    = 1000
	turnsBatches = 500 // after which the turn ends, and the next one goes on
)

func (step Step) sql() string {
	remove := fmt.Sprintf(`DELETE FROM %s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %s LIMIT %d FOR UPDATE))`, step.Table, step.where, batchRows)
	if step.Child == "" {
		return remove
	}
	return fmt.Sprintf(`WITH gone AS (%s RETURNING id), children AS (DELETE FROM %s WHERE %s = ANY(ARRAY(SELECT id FROM gone)))
		SELECT FROM gone`, remove, step.Child, step.childOf)
}

var erasing = database.Turn{Name: "erasures"}

// EraseDue is the chore that deletes closed tenants' rows. Each batch commits alone and no position is kept, so it
// can stop anywhere.
func (s *Service) EraseDue(ctx context.Context) error {
	var tenant payment.TenantID
	now := s.Now()
	err := s.DB.Pool.QueryRow(ctx, `SELECT tenant_id FROM erasures WHERE due_at <= $1 ORDER BY due_at LIMIT 1`, now).Scan(&tenant)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return erasing.Take(ctx, s.DB, now, func(ctx context.Context) error {
		if batches, err := s.deleteRows(ctx, tenant); err != nil || batches > 0 {
			return err // Only a turn that finds nothing may take away the connections that lead to the rest.
		}
		if err := s.Reports.Fold(ctx); err != nil {
			return err
		}
		err := s.DB.In(ctx).Exec(`WITH gone AS (DELETE FROM tenants WHERE id = ? RETURNING organisation_id)
			DELETE FROM organisations WHERE id IN (SELECT organisation_id FROM gone)`, tenant).Error
		if err == nil {
			s.Log.Info("a tenant was erased", "tenant", tenant)
		}
		return err
	})
}

// deleteRows returns how many batches it deleted.
func (s *Service) deleteRows(ctx context.Context, tenant payment.TenantID) (batches int, err error) {
	for _, step := range Steps {
		for more := true; more && batches < turnsBatches; {
			err := s.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
				sql.Queue(step.sql(), tenant).Exec(func(done pgconn.CommandTag) error {
					if more = done.RowsAffected() > 0; more {
						batches++
					}
					return nil
				})
				return nil
			})
			if err != nil {
				return batches, fmt.Errorf("delete the %s of %s: %w", step.Table, tenant, err)
			}
		}
	}
	return batches, nil
}
