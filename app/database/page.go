package database

import (
	"encoding/base64"
	"encoding/json"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// The sizes of a page.
const (
	DefaultLimit = 100
	MaxLimit     = 500
)

// Paging asks for one page of a list.
type Paging struct {
	Limit int    `query:"limit" minimum:"1" maximum:"500" default:"100" doc:"The most items to return."`
	After string `query:"after" maxLength:"200" doc:"The next of an earlier page."`
}

// A Page is part of a list.
type Page[T any] struct {
	Data    []T    `json:"data" nullable:"false"`
	Next    string `json:"next" doc:"Pass it as after to go on. It stays valid on the last page."`
	HasMore bool   `json:"has_more"`
}

// Fetch is how many rows to ask for: one more than the page holds, to learn whether there are more.
func (p Paging) Fetch() int {
	if p.Limit <= 0 {
		return DefaultLimit + 1
	}
	return min(p.Limit, MaxLimit) + 1
}

// Position reads the cursor: the sort key of the last row seen, or the zero K at the start.
func Position[K any](p Paging) (K, error) {
	var key K
	if p.After == "" {
		return key, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(p.After)
	if err != nil || json.Unmarshal(raw, &key) != nil {
		return key, fault.Invalid("after", lang.T("This is not a cursor of this list.", "Ce n’est pas un curseur de cette liste."))
	}
	return key, nil
}

// NewPage makes a page of rows fetched with [Paging.Fetch]. key gives a row's sort key and show its public form.
func NewPage[Row, K, T any](p Paging, rows []Row, key func(*Row) K, show func(*Row) T) Page[T] {
	page := Page[T]{HasMore: len(rows) == p.Fetch(), Next: p.After}
	rows = rows[:min(len(rows), p.Fetch()-1)]
	page.Data = make([]T, len(rows))
	for i := range rows {
		page.Data[i] = show(&rows[i])
	}
	var last K
	if len(rows) > 0 {
		last = key(&rows[len(rows)-1])
	}
	if len(rows) > 0 || p.After == "" {
		raw, _ := json.Marshal(last) // Keys are numbers, times and ids.
		page.Next = base64.RawURLEncoding.EncodeToString(raw)
	}
	return page
}

// MapPage changes the form of a page's items.
func MapPage[T, U any](page Page[T], show func(*T) U) Page[U] {
	mapped := Page[U]{Data: make([]U, len(page.Data)), Next: page.Next, HasMore: page.HasMore}
	for i := range page.Data {
		mapped.Data[i] = show(&page.Data[i])
	}
	return mapped
}
