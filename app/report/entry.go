package report

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// An entry is all that the figures need of one payment, to be added or taken away. Its packed form is stored.
type entry struct {
	Connection [16]byte
	At         int64 // Unix seconds
	Currency   [3]byte
	Amount     int64
	Callbacks  int32
	Traits     traits
	Bucket     uint8 // of its delay, if that is known
	Sign       int8  // 0 if the payment counts for nothing
}

type traits uint8

const (
	isFinished traits = 1 << iota
	isSucceeded
	isRepeated
	isTimed
	isLate
)

func (t traits) when(holds bool) traits {
	if holds {
		return t
	}
	return 0
}

// entryOf picks the same payments as the figures of ledger.Filter do, so that a figure agrees with its rows.
func entryOf(p *payment.Payment) entry {
	if p == nil || p.Kind != payment.KindPayment || !p.MergedInto.IsZero() {
		return entry{}
	}
	gross := p.Gross()
	delay, known := p.Delay()
	e := entry{
		Connection: p.Connection, At: p.Time().Unix(), Amount: gross.Minor, Callbacks: int32(p.Heard.Count), Bucket: uint8(bucketOf(delay)), Sign: 1,
		Traits: isFinished.when(p.Status.Final()) | isSucceeded.when(p.Status == payment.Succeeded) |
			isRepeated.when(p.Heard.Repeated) | isTimed.when(known) | isLate.when(p.Late()),
	}
	copy(e.Currency[:], gross.Currency)
	return e
}

// Follow appends one row that takes away what each changed payment was, and adds what it now is.
func (s *Store) Follow(c *ledger.Commit) {
	entries := make([]entry, 0, 2*len(c.Changes))
	for _, change := range c.Changes {
		before, after := entryOf(change.Before), entryOf(change.After)
		if before == after {
			continue
		}
		before.Sign = -before.Sign
		for _, e := range [...]entry{before, after} {
			if e.Sign != 0 {
				entries = append(entries, e)
			}
		}
	}
	if len(entries) > 0 {
		c.SQL.Queue(`INSERT INTO figure_changes (entries) VALUES ($1)`, pack(entries))
	}
}

func pack[T entry | int32](values []T) []byte {
	packed, _ := binary.Append(nil, binary.LittleEndian, values) // It fails only for a type with no fixed size.
	return packed
}

func unpack(packed []byte) ([]entry, error) {
	entries := make([]entry, len(packed)/binary.Size(entry{}))
	_, err := binary.Decode(packed, binary.LittleEndian, entries)
	return entries, err
}

// sums are one row of daily_figures, or a change to one.
type sums struct {
	key
	tally  tally
	delays delays
}

// A sheet gathers sums.
type sheet map[key]*sums

func (s sheet) at(k key) *sums {
	if s[k] == nil {
		s[k] = &sums{key: k}
	}
	return s[k]
}

func (s sheet) enter(e *entry, zone *time.Location) {
	row := s.at(key{e.Connection, DayOf(time.Unix(e.At, 0), zone), payment.Currency(strings.TrimRight(string(e.Currency[:]), "\x00"))})
	sign := int64(e.Sign)
	count := func(holds bool) int64 {
		if holds {
			return sign
		}
		return 0
	}
	has := func(t traits) int64 { return count(e.Traits&t == t) }
	unheard := count(e.Callbacks == 0 && e.Traits&isSucceeded != 0)
	row.tally.add(&tally{
		payments: sign, callbacks: sign * int64(e.Callbacks), finished: has(isFinished), heard: count(e.Callbacks > 0), timed: has(isTimed),
		collected: has(isSucceeded), collectedAmount: has(isSucceeded) * e.Amount,
		repeated: has(isRepeated), repeatedAmount: has(isRepeated|isSucceeded) * e.Amount,
		late: has(isLate), lateAmount: has(isLate|isSucceeded) * e.Amount,
		lost: unheard, lostAmount: unheard * e.Amount,
	})
	row.delays[e.Bucket] += int32(has(isTimed))
}
