package reconcile

import (
	"context"
	"fmt"
	"reflect"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

var (
	errNotKept = fault.Conflict("", lang.T(
		"This statement is not waiting for a mapping. Undo it if need be, and upload the file again.",
		"Ce relevé n’attend pas de choix de colonnes. Annulez-le au besoin, puis importez à nouveau le fichier."))
	errUnderWay = fault.Conflict("", lang.T(
		"Only a statement that has been imported can be undone.", "Seul un relevé déjà importé peut être annulé."))
)

// Map imports again, through a mapping, a statement that failed. Once it works, the mapping serves the connection's
// later files with the same columns.
func (s *Service) Map(ctx context.Context, scope payment.Scope, statementID ID, mapping statement.Mapping) (Run, error) {
	return s.change(ctx, scope, statementID, func(tx *gorm.DB, run *Run) error {
		if reflect.DeepEqual(run.Mapping, &mapping) && run.State != Failed && run.UndoneBy == "" {
			return nil
		}
		if run.State != Failed || run.Result.Preview == nil {
			return errNotKept
		}
		if err := mapping.Valid(); err != nil {
			return err
		}
		run.Mapping = &mapping
		return requeue(tx, run)
	})
}

// Undo takes an imported statement's lines out of the books, with the gaps that only it showed. What people have
// accepted or dismissed stands.
func (s *Service) Undo(ctx context.Context, scope payment.Scope, statementID ID, person string) (Run, error) {
	return s.change(ctx, scope, statementID, func(tx *gorm.DB, run *Run) error {
		if run.UndoneBy != "" {
			return nil
		}
		if !run.State.Over() || run.Result.Touched.From.IsZero() && run.State != Done {
			return errUnderWay
		}
		run.UndoneBy = person
		return requeue(tx, run)
	})
}

func (s *Service) change(ctx context.Context, scope payment.Scope, statementID ID, change func(*gorm.DB, *Run) error) (run Run, err error) {
	err = s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		err := tx.Clauses(database.ForUpdate).Take(&run, "id = ? AND tenant_id = ? AND live = ? AND kind = 'statement'", statementID, scope.Tenant, scope.Live).Error
		if err != nil {
			return database.Found(err)
		}
		return change(tx, &run)
	})
	return run, err
}

// withdraw deletes a statement's lines. The review then hands each gap that another book shows too over to that book.
func (a *audit) withdraw(ctx context.Context, run *Run) error {
	a.touched = run.Result.Touched
	err := a.DB.Pipeline(ctx, func(sql *database.Pipeline) error {
		sql.Queue(`DELETE FROM books WHERE connection_id = $1 AND source = $2`, a.ID, run.ID)
		sql.Queue(`DELETE FROM book_lines WHERE connection_id = $1 AND at >= $3 AND at < $4 AND source = $2`, a.ID, run.ID, a.touched.From, a.touched.To)
		return nil
	})
	if err != nil {
		return fmt.Errorf("delete a statement's lines: %w", err)
	}
	if err := a.conclude(ctx, a.now); err != nil {
		return err
	}
	_, err = a.DB.Pool.Exec(ctx, `DELETE FROM gaps WHERE connection_id = $1 AND source = $2 AND state IN ('open', 'closed')`, a.ID, run.ID)
	return err
}
