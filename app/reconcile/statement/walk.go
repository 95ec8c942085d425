package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// A pass is one reading of a statement.
type pass struct {
	*Statement
	ctx context.Context
}

func newPass(ctx context.Context, s *Statement) pass { return pass{Statement: s, ctx: ctx} }

// An entry is a row under its header.
type entry struct {
	table.Row
	header *header
	skip   Skip // empty if the row is meant as a transaction
	moment moment
	dated  bool
}

func (e *entry) cell(f field) table.Cell { return e.Cell(e.header.column[f]) }

// text is a cell's text, less the dash that stands for nothing and the apostrophe that marks text.
func (e *entry) text(f field) string {
	if text := e.cell(f).Text; text != "-" {
		return strings.TrimPrefix(text, "'")
	}
	return ""
}

var amountFields = []field{gross, net, credit, debit}

// walk calls visit with every row, having told transactions from the rows around them.
func (p pass) walk(visit func(*entry) error) error {
	e := &entry{header: p.header}
	tableSheet := 0 // the last sheet on which a header or a transaction was seen
	return p.file.Rows(func(row table.Row) error {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		e.Row = row
		e.moment, e.dated = parseMoment(e.text(date), p.file.Epoch)
		if e.skip = e.sort(row.Sheet == tableSheet); e.skip == "" || e.skip == SkipHeader {
			tableSheet = row.Sheet
		}
		return visit(e)
	})
}

// sort says why a row is not a transaction, if it is not. Within the table, a row that has the makings of
// one counts as one, so that what is wrong with it is reported and it is not lost.
func (e *entry) sort(inTable bool) Skip {
	id := e.text(receipt)
	if id == "" {
		id = e.text(transactionID)
	}
	idLike := strings.ContainsFunc(id, isDigit) && !strings.Contains(id, " ")
	priced := slices.ContainsFunc(amountFields, func(f field) bool {
		_, ok := parseNumeral(e.text(f))
		return ok
	})
	if e.dated && idLike && (priced || inTable) {
		return ""
	}
	if !e.dated && !priced {
		if h := findHeader([]table.Row{e.Row}, e.header.layout); h != nil {
			e.header = h
			return SkipHeader
		}
	}
	first := slices.IndexFunc(e.Cells, func(cell table.Cell) bool { return cell.Text != "" })
	switch {
	case !inTable || strings.HasSuffix(e.Cells[first].Text, ":") && !isTotal(e.Cells[first]):
		return SkipTitle
	case !idLike && (isTotal(e.Cells[first]) || !e.dated && slices.ContainsFunc(e.Cells, isTotal)):
		return SkipTotal
	case priced && (id != "" || e.dated), idLike && statuses[words(e.text(status))] != "":
		return ""
	case priced:
		return SkipTotal
	default:
		return SkipTitle
	}
}

var totalWords = says("total", "totals", "totaux", "subtotal", "sum", "somme", "count", "nombre", "solde", "balance")

func isTotal(cell table.Cell) bool { return cell.Text != "" && hasPhrase(words(cell.Text), totalWords) }
