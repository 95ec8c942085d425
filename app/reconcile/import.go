package reconcile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// maxForms bounds the sorts of id remembered of one statement: merchants' own ids can be of any.
const maxForms = 50

// A yieldingFile is read more slowly during a burst of callbacks, since decoding it takes a whole core.
type yieldingFile struct {
	file    io.ReaderAt
	giveWay func()
	often   rate.Sometimes
}

func (f *yieldingFile) ReadAt(into []byte, offset int64) (int, error) {
	f.often.Do(f.giveWay)
	return f.file.ReadAt(into, offset)
}

// importStatement checks every row of a file, and only then takes in its lines.
func (a *audit) importStatement(ctx context.Context, run *Run) error {
	file, err := scratchFile()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Nothing in it has to last.
	if err := a.fetch(ctx, run, file); err != nil {
		return err
	}
	// An earlier attempt may have stored lines, and undoing must reach them.
	a.touched, a.result.Touched = run.Result.Touched, run.Result.Touched
	checked, err := a.check(ctx, run, &yieldingFile{file: file, giveWay: func() { a.GiveWay(ctx) }, often: rate.Sometimes{Interval: 20 * time.Millisecond}})
	if err != nil {
		return a.refuse(ctx, run, err)
	}

	summary, preview := checked.Summary(), a.result.Preview
	a.result.File, a.result.Preview = &summary, nil
	in := a.intake(ctx, gap.Source(run.ID))
	in.progress = func() error {
		a.GiveWay(ctx)
		a.result.Touched = a.touched
		return database.Changed(a.held(ctx, run).Select("result").Updates(&Run{Result: a.result}))
	}
	var forms []string
	var sample []payment.Facts
	var last time.Time
	_, err = checked.Read(in.ctx, func(l statement.Line) error {
		o := &l.Observation
		if last = later(last, l.At); o.Kind == payment.KindPayment && o.Status == payment.Succeeded {
			if len(sample) < maxSample {
				sample = append(sample, o.Facts)
			}
			for _, form := range o.IDSorts() {
				if len(forms) < maxForms && !slices.Contains(forms, form) {
					forms = append(forms, strings.Clone(form))
				}
			}
		}
		if summary.Layout == "" {
			loosen(o, in.rules)
		}
		return in.add(*o, l.At)
	})
	if err := cmp.Or(in.close(), err); err != nil {
		return err
	}

	if err := a.checkOwner(ctx, sample); err != nil {
		if summary.Layout == "" {
			a.result.Preview = preview // The wrong column may have been taken for the id.
		}
		return a.refuse(ctx, run, err)
	}
	if err := a.coverStatement(ctx, run, last, forms); err != nil {
		return err
	}
	err = errors.Join(in.progress(), a.conclude(ctx, a.now), a.countGaps(ctx, a.touched.From, a.touched.To))
	run.State, run.Result = Done, a.result
	return err
}

// check reads a file through the run's mapping or, failing that, the one last used for the same columns.
func (a *audit) check(ctx context.Context, run *Run, file io.ReaderAt) (*statement.Statement, error) {
	preview, err := statement.Look(file, run.Size)
	if err != nil {
		return nil, err
	}
	a.result.Preview, a.result.Signature = &preview, preview.Signature
	latest := func(condition string, args ...any) (found Run) {
		err = cmp.Or(err, a.DB.In(ctx).Where("connection_id = ? AND kind = 'statement' AND state = 'done'", a.ID).
			Where(condition, args...).Order("finished_at DESC, id DESC").Limit(1).Find(&found).Error)
		return found
	}
	if run.Mapping == nil {
		run.Mapping = latest("result->>'signature' = ?", preview.Signature).Mapping
	}
	account := statement.Account{Provider: a.Spec().ID, Currency: a.Account.Currency, Zone: a.Zone, Country: a.Account.Country, Declared: run.Declared}
	if numbered, ok := a.Provider.(provider.Numbered); ok {
		account.IDs = numbered.Numbers(a.Account.Settings)
	} else if named := latest("result->'file'->'accounts' IS NOT NULL").Result.File; named != nil {
		account.IDs = named.Accounts // The settings do not give the wallet's number, but earlier statements did.
	}
	if err != nil {
		return nil, err
	}
	return statement.Check(ctx, file, run.Size, account, run.Mapping)
}

// loosen lets a mapped line find its payment in another letter case, and whichever of the two ids its column holds.
func loosen(o *payment.Observation, rules payment.Rules) {
	ids := []string{string(o.TransactionID), string(o.Receipt)}
	if only := cmp.Or(ids...); rules.MerchantIDs && slices.Contains(ids, "") {
		o.TransactionID, o.Receipt = payment.TransactionID(only), payment.Receipt(only)
	}
	for _, text := range ids {
		for _, spelling := range []string{strings.ToUpper(text), strings.ToLower(text)} {
			if spelling != text {
				o.Aliases = append(o.Aliases, spelling)
			}
		}
	}
}
