// Package statement reads the statement files that providers export, as CSV, XLSX or binary XLS.
//
// [Look] shows a file's columns and says whether it needs a [Mapping]. [Check] reads the whole file and keeps
// only what takes the whole file to know. [Statement.Read] then streams the lines. Nothing can be imported by
// halves, because there is no Statement until every row has passed.
//
// Whatever a user can put right is a [fault.Error] on the field "file" or "mapping".
package statement

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// MaxBytes is the size of the largest file.
const MaxBytes = table.MaxBytes

// An Account is what is known of the connection that a statement is for.
type Account struct {
	Provider payment.ProviderID
	Currency payment.Currency
	Zone     *time.Location // of times that name none; UTC if nil
	Country  string         // places national phone numbers, such as "SN"
	// IDs are the account's own numbers as a statement shows them: a shortcode, or the wallet's phone number.
	// A file whose title names none of them is refused. With no IDs, any account passes.
	IDs []string
	// Declared is the period that the upload gave, if any. A row outside it refuses a file that states none itself.
	Declared period.Period
}

// A Line is one transaction.
//
// A reversal is a line of its own, with the ids of what it reverses, the status Reversed, the amount sent
// back and no PaidAt. The original, if the file has it too, is still a Succeeded line, before or after it.
type Line struct {
	Sheet int       // from 1
	Row   int       // from 1 on each sheet, as a spreadsheet shows it
	At    time.Time // of the row, in UTC, whatever its status
	// Observation is clean and comes FromStatement. It has no Proof: that takes a person.
	Observation payment.Observation
}

// A Skip is the reason why a row is not a line.
type Skip string

// The reasons.
const (
	SkipTitle      Skip = "title" // also notes and footers
	SkipHeader     Skip = "header"
	SkipTotal      Skip = "total"  // also balances
	SkipCharge     Skip = "charge" // the fee of the line with the same receipt, if there is one
	SkipTransfer   Skip = "transfer"
	SkipWithdrawal Skip = "withdrawal"
	SkipPending    Skip = "pending"
	SkipNoID       Skip = "no_id" // an attempt that failed before it had an id
	// SkipUnlinkedReversal is a reversal that does not say what it reverses.
	SkipUnlinkedReversal Skip = "unlinked_reversal"
	// SkipUnknownStatus and SkipUnknownType may hide a payment under a word that is not known here.
	SkipUnknownStatus Skip = "unknown_status"
	SkipUnknownType   Skip = "unknown_type"
)

// A Summary accounts for every row that is not blank: Rows is Lines plus all that were Skipped.
type Summary struct {
	Layout   string       `json:"layout,omitzero"`   // empty if the file was read through a Mapping
	Accounts []string     `json:"accounts,omitzero"` // the Account's IDs or, if it has none, those that the titles name
	Rows     int          `json:"rows"`
	Lines    int          `json:"lines"`
	Skipped  map[Skip]int `json:"skipped"`
	Period   Period       `json:"period,omitzero"`
	// SideAccount says that the file is of an account in which payments do not land.
	SideAccount bool `json:"side_account,omitzero"`
}

// A Period is the time that a file covers, from From up to but not including To. It is zero if the file
// shows nothing about which payments are missing from it.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Stated says that the title rows give the period. If not, it runs from the first dated row to the last.
	Stated bool `json:"stated"`
}

// Covers reports whether t is within the period.
func (p Period) Covers(t time.Time) bool { return !t.Before(p.From) && t.Before(p.To) }

// A Statement is a file whose every row has passed. It is not for concurrent use.
type Statement struct {
	file    *table.File
	account Account
	header  *header
	summary Summary

	// What takes the whole file to know.
	order   DateOrder
	mark    DecimalMark // only if the mapping sets it
	marks   *markEvidence
	charges map[payment.Receipt]int64
	named   []string // the accounts that the titles name, where the connection has no IDs
}

// Check reads a whole file and returns its first fault, if any. The mapping may be nil. A file in a known
// layout takes only the mapping's DateOrder and DecimalMark; any other fails with [ErrNeedsMapping] unless the
// mapping names columns. The Statement keeps r, which must not change.
func Check(ctx context.Context, r io.ReaderAt, size int64, account Account, mapping *Mapping) (*Statement, error) {
	mapping = cmp.Or(mapping, &Mapping{})
	account.Zone = cmp.Or(account.Zone, time.UTC)
	if err := mapping.checkOverrides(); err != nil {
		return nil, err
	}
	file, head, err := open(r, size)
	if err != nil {
		return nil, err
	}
	s := &Statement{
		file: file, account: account, order: mapping.DateOrder, mark: mapping.DecimalMark,
		charges: map[payment.Receipt]int64{},
	}
	if s.header = recognise(head); s.header == nil {
		s.header, err = mapping.find(head)
	} else {
		err = s.header.layout.checkProvider(account.Provider)
	}
	if err != nil {
		return nil, err
	}
	if s.summary, err = newPass(ctx, s).check(); err != nil {
		return nil, err
	}
	return s, nil
}

// Summary says what Read will find, such as how many lines, for a progress bar.
func (s *Statement) Summary() Summary {
	summary := s.summary
	summary.Skipped = maps.Clone(summary.Skipped)
	summary.Accounts = slices.Concat(s.account.IDs, s.named)
	return summary
}

// Read calls yield with each line, in the order of the file, and stops at the first error, which it returns
// as it is. A line may be kept. A transaction that the file repeats is yielded each time.
func (s *Statement) Read(ctx context.Context, yield func(Line) error) (Summary, error) {
	p, phones := newPass(ctx, s), phoneBook{country: s.account.Country}
	err := p.walk(func(e *entry) error {
		if e.skip != "" {
			return nil
		}
		line, skip, err := p.line(e)
		if err != nil || skip != "" {
			return err
		}
		o := &line.Observation
		o.Payer.Phone = phones.parse(e.phone())
		if fee, ok := s.charges[o.Receipt]; ok && o.Status == payment.Succeeded {
			o.Fee = payment.Money{Minor: fee, Currency: s.account.Currency}
		}
		return yield(line)
	})
	if err != nil {
		return Summary{}, err
	}
	return s.Summary(), nil
}
