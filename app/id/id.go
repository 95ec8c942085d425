// Package id makes the typed identifiers of Pokea's own records.
//
// An ID is a version 7 UUID, so new rows land together in an index. It is written as a prefix that names
// its type and 32 hex digits, such as pay_019b7e2a5c1d7f3e8a4b6c0d1e2f3a4b.
package id

import (
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strings"
	"uuid"

	"github.com/jackc/pgx/v5/pgtype"
)

// A Type names one kind of record.
type Type interface{ Prefix() string }

// An ID identifies one record of type T. The zero ID means none, and is NULL in SQL.
type ID[T Type] [16]byte

// New returns a fresh ID. The type is inferred from the ID wanted: id.New[payment.ID]().
func New[I ~[16]byte]() I { return I(uuid.NewV7()) }

// IsZero reports whether i names no record.
func (i ID[T]) IsZero() bool { return i == ID[T]{} }

func (i ID[T]) String() string {
	text, _ := i.AppendText(make([]byte, 0, 48))
	return string(text)
}

// AppendText implements encoding.TextAppender.
func (i ID[T]) AppendText(to []byte) ([]byte, error) {
	if i.IsZero() {
		return to, nil
	}
	var t T
	return hex.AppendEncode(append(append(to, t.Prefix()...), '_'), i[:]), nil
}

// MarshalText implements encoding.TextMarshaler.
func (i ID[T]) MarshalText() ([]byte, error) { return i.AppendText([]byte{}) }

// UnmarshalText reads the form that String writes.
func (i *ID[T]) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*i = ID[T]{}
		return nil
	}
	var t T
	digits, prefixed := strings.CutPrefix(string(text), t.Prefix()+"_")
	raw, err := hex.DecodeString(digits)
	if !prefixed || err != nil || len(raw) != len(i) {
		return fmt.Errorf("not an id of the form %s_ and 32 hex digits", t.Prefix())
	}
	copy(i[:], raw)
	return nil
}

// Parse reads an ID. Text of any other form gives the zero ID, which no record has, so that a mistyped id
// and another tenant's id get the same answer.
func Parse[I any, P interface {
	*I
	UnmarshalText([]byte) error
}](text string) I {
	var i, none I
	if P(&i).UnmarshalText([]byte(strings.TrimSpace(text))) != nil {
		return none
	}
	return i
}

// Value implements driver.Valuer.
func (i ID[T]) Value() (driver.Value, error) {
	if i.IsZero() {
		return nil, nil //nolint:nilnil // This is how a Valuer says NULL.
	}
	return uuid.UUID(i).String(), nil
}

// Scan implements sql.Scanner.
func (i *ID[T]) Scan(src any) error {
	var read sql.Null[uuid.UUID]
	err := read.Scan(src)
	*i = ID[T](read.V)
	return err
}

// UUIDValue lets pgx send the ID in binary.
func (i ID[T]) UUIDValue() (pgtype.UUID, error) {
	return pgtype.UUID{Bytes: i, Valid: !i.IsZero()}, nil
}

// ScanUUID lets pgx read the ID in binary.
func (i *ID[T]) ScanUUID(v pgtype.UUID) error {
	*i = v.Bytes
	return nil
}
