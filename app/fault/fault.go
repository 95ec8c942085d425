// Package fault defines the errors that a user can act on. The API and the pages turn them into HTTP
// statuses; any other error is Pokea's own and is logged, not shown.
package fault

import (
	"errors"
	"net/http"

	"github.com/pokea-gateway/pokea/app/lang"
)

// A Kind says what sort of mistake an Error is. Its value is the HTTP status that reports it.
type Kind int

// The kinds.
const (
	KindUnauthorized Kind = http.StatusUnauthorized
	KindForbidden    Kind = http.StatusForbidden
	KindNotFound     Kind = http.StatusNotFound
	KindConflict     Kind = http.StatusConflict
	KindTooLarge     Kind = http.StatusRequestEntityTooLarge
	KindInvalid      Kind = http.StatusUnprocessableEntity
	KindLimited      Kind = http.StatusTooManyRequests
	KindFull         Kind = http.StatusServiceUnavailable
)

// An Error is safe to show to the user who caused it.
type Error struct {
	Kind    Kind
	Field   string // the input at fault, as the API spells it, such as "settings.secret_key"; may be empty
	Message lang.Text
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message.EN
	}
	return e.Field + ": " + e.Message.EN
}

// ErrNotFound also stands for another tenant's record, so that an id reveals nothing.
var ErrNotFound = &Error{Kind: KindNotFound, Message: lang.T("Not found.", "Introuvable.")}

// ErrFull turns away a callback, a registration or a statement.
var ErrFull = &Error{Kind: KindFull, Message: lang.T("This shop has used up its storage quota.", "Cette boutique a épuisé son quota de stockage.")}

// Invalid reports a value that cannot be used.
func Invalid(field string, message lang.Text) *Error {
	return &Error{Kind: KindInvalid, Field: field, Message: message}
}

// Required reports a value that is missing.
func Required(field string) *Error {
	return Invalid(field, lang.T("This is required.", "Ce champ est obligatoire."))
}

// TooLong reports a value of more than limit characters.
func TooLong(field string, limit int) *Error {
	return Invalid(field, lang.T("Use at most %d characters.", "Utilisez au plus %d caractères.").With(limit))
}

// Conflict reports a request that contradicts what is stored.
func Conflict(field string, message lang.Text) *Error {
	return &Error{Kind: KindConflict, Field: field, Message: message}
}

// As returns the Error in err's chain, if there is one.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// Is reports whether err holds an Error of the given kind.
func Is(err error, kind Kind) bool {
	e, ok := As(err)
	return ok && e.Kind == kind
}
