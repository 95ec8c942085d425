package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

func listStatements(r *request) error { return renderStatements(r, &reconcile.Upload{}) }

// renderStatements draws the list under the upload form, which keeps the period of an upload that was refused.
func renderStatements(r *request, refused *reconcile.Upload) error {
	connections, err := r.Connections.List(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	chosen := id.Parse[payment.ConnectionID](r.param("id") + r.query("connection"))
	if chosen.IsZero() && len(connections) > 0 {
		chosen = connections[0].ID
	}
	page, err := r.Reconcile.Runs(r.ctx, r.Scope, payment.ConnectionID{}, []reconcile.Kind{reconcile.Statement}, r.paging())
	if err != nil {
		return err
	}
	return r.render(statementsPage(r, page, connections, chosen, refused))
}

func uploadStatement(r *request) error {
	c, err := r.Connections.Get(r.ctx, r.Scope, id.Parse[payment.ConnectionID](r.param("id")))
	if err != nil {
		return err
	}
	header := &r.c.Request().Header
	upload := &reconcile.Upload{
		Person: r.Session.User.Email, Content: edge.Upload(r.c, reconcile.UploadTime), Type: string(header.ContentType()), Size: int64(header.ContentLength()),
	}
	run, err := r.Reconcile.Upload(r.ctx, c, upload)
	if r.blame(err) {
		return renderStatements(r, upload)
	} else if err != nil {
		return err
	}
	r.subject = run.ID.String()
	return r.redirect("/statements/" + run.ID.String())
}

func showStatement(r *request) error {
	run, err := r.Reconcile.Run(r.ctx, r.Scope, id.Parse[reconcile.ID](r.param("id")))
	if err != nil {
		return err
	}
	if run.Kind != reconcile.Statement {
		return fault.ErrNotFound
	}
	if !run.State.Over() && !r.posted() {
		r.refreshIn(2)
	}
	return r.render(statementPage(r, &run))
}

// A mappedColumn is one choice of the mapping form.
type mappedColumn struct {
	name  string
	value *string
}

// mappedColumns lists those that most files need, then the rest.
func mappedColumns(m *statement.Mapping) (main, more []mappedColumn) {
	main = []mappedColumn{{"transaction_id", &m.TransactionID}, {"receipt", &m.Receipt}, {"date", &m.Date}, {"gross", &m.Gross}, {"status", &m.Status}, {"reference", &m.Reference}}
	more = []mappedColumn{
		{"time", &m.Time}, {"fee", &m.Fee}, {"net", &m.Net}, {"credit", &m.Credit}, {"debit", &m.Debit}, {"currency", &m.Currency}, {"phone", &m.Phone}, {"name", &m.Name},
	}
	return main, more
}

func (r *request) columnOptions(p *statement.Preview) []option {
	options := []option{{Label: r.T("statements.no_column")}}
	for _, name := range p.Columns {
		options = append(options, option{Value: name, Label: name})
	}
	return options
}

func mapStatement(r *request) error {
	m := statement.Mapping{DateOrder: statement.DateOrder(r.field("mapping.date_order")), DecimalMark: statement.DecimalMark(r.field("mapping.decimal_mark"))}
	for _, column := range slices.Concat(mappedColumns(&m)) {
		*column.value = r.field("mapping." + column.name)
	}
	for value := range strings.FieldsFuncSeq(r.field("mapping.paid"), func(c rune) bool { return c == ',' || c == ';' }) {
		if value = strings.TrimSpace(value); value != "" {
			m.Paid = append(m.Paid, value)
		}
	}
	run, err := r.Reconcile.Map(r.ctx, r.Scope, id.Parse[reconcile.ID](r.param("id")), m)
	return r.amended(run, err)
}

func undoStatement(r *request) error {
	return r.amended(r.Reconcile.Undo(r.ctx, r.Scope, id.Parse[reconcile.ID](r.param("id")), r.Session.User.Email))
}

func (r *request) amended(run reconcile.Run, err error) error {
	if r.blame(err) {
		return showStatement(r)
	} else if err != nil {
		return err
	}
	return r.redirect("/statements/" + run.ID.String())
}

// awaitsColumns reports whether all that is wrong with a file is that its layout is new.
func awaitsColumns(run *reconcile.Run) bool {
	return run.State == reconcile.Failed && run.Result.Preview != nil && *run.Result.Error == *statement.ErrNeedsMapping
}
