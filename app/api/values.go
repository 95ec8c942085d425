package api

import (
	"encoding"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Settings are a provider's settings or details, whose values may also be written as numbers or lists.
type Settings struct{ provider.Settings }

// Schema implements huma.SchemaProvider.
func (Settings) Schema(huma.Registry) *huma.Schema {
	value := []*huma.Schema{{Type: huma.TypeString, Nullable: true}, {Type: huma.TypeNumber}}
	list := &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{AnyOf: value}}
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: &huma.Schema{AnyOf: append(value, list)}}
}

// Text is an id or a reference, which a backend may hold as a number.
type Text struct{ provider.Text }

// Schema implements huma.SchemaProvider.
func (Text) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeInteger}}}
}

// filterID reads an id that narrows a list. A mistyped one is an error, since ignoring it would widen the list.
func filterID(field, text string, into encoding.TextUnmarshaler) error {
	if text != "" && into.UnmarshalText([]byte(text)) != nil {
		return fault.Invalid(field, lang.T("This is not an id of that kind.", "Ce n’est pas un identifiant de ce type."))
	}
	return nil
}

// pageOf pages a short list that is sorted by id.
func pageOf[Row, T any](rows []Row, paging database.Paging, id func(*Row) string, show func(*Row) T) (database.Page[T], error) {
	after, err := database.Position[string](paging)
	rows = slices.DeleteFunc(rows, func(row Row) bool { return id(&row) <= after })
	return database.NewPage(paging, rows[:min(len(rows), paging.Fetch())], id, show), err
}
