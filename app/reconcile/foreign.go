package reconcile

import (
	"context"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

const (
	// busy is how many of a connection's payments a file must leave out, while naming none, to be another account's.
	busy = 5
	// maxSample bounds the sales of a file that are looked for on the tenant's other connections.
	maxSample = 500
)

var (
	ofSibling = lang.T(
		"This statement has payments of the connection “%s”, and none of this one. Upload it there.",
		"Ce relevé contient des paiements de la connexion « %s », et aucun de celle-ci. Importez-le là-bas.")
	errForeign = fault.Invalid("file", lang.T(
		"This connection took %d or more payments in the time that the file covers, and the file has none of them. Check that it is this account’s statement, exported with no filter.",
		"Cette connexion a reçu au moins %d paiements sur la période du fichier, et celui-ci n’en contient aucun. Vérifiez qu’il s’agit du relevé de ce compte, exporté sans filtre.").With(busy))
)

// checkOwner refuses a statement that names none of the connection's payments, if that shows it to be another
// account's. Wave's export and mapped files have no column for the account, so only their payments can tell.
func (a *audit) checkOwner(ctx context.Context, sample []payment.Facts) error {
	file := a.result.File
	if a.result.Matched > 0 || len(sample) == 0 {
		return nil
	}
	rules := a.Book().Rules
	var keys []payment.Key
	for _, sale := range sample {
		keys = append(keys, rules.Keys(&payment.Observation{Facts: sale})...)
	}
	siblings, err := a.Connections.List(ctx, a.Scope)
	if err != nil {
		return err
	}
	for _, other := range siblings {
		// Ids that merchants choose can be the same on two accounts.
		if other.ID == a.ID || other.Spec() != a.Spec() || rules.MerchantIDs {
			continue
		}
		named, err := a.Ledger.Named(ctx, other.Book(), keys)
		if err != nil {
			return err
		} else if len(named) > 0 {
			return fault.Invalid("file", ofSibling.With(other.Title()))
		}
	}
	if !isComplete(*file) || file.Period.To.IsZero() {
		return nil
	}
	left := 0
	during := search{Period: period.Period{From: file.Period.From, To: file.Period.To}, named: true}
	return a.eachPaid(ctx, during, func(payments []payment.Payment) error {
		for _, p := range payments {
			if p.Gross().Currency == a.Account.Currency && rules.TellApart(&sample[0], &p.Facts) {
				left++
			}
		}
		if left >= busy {
			return errForeign
		}
		return nil
	})
}

// refuse ends an import with a fault of the file's, and leaves none of its lines. Any other error is returned.
func (a *audit) refuse(ctx context.Context, run *Run, err error) error {
	refusal, refused := fault.As(err)
	if !refused {
		return err
	}
	run.Result.Touched = a.touched
	if !a.touched.From.IsZero() {
		if err := a.withdraw(ctx, run); err != nil {
			return err
		}
	}
	run.State, run.Starts, run.Ends = Failed, nil, nil
	run.Result = Result{Error: refusal, Preview: a.result.Preview, Signature: a.result.Signature}
	return nil
}
