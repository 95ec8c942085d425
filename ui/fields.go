package ui

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
)

// A look is how much a button stands out.
type look string

const (
	primary   look = "primary"
	secondary look = "secondary"
	quiet     look = "quiet"
	danger    look = "danger"
)

// A field describes one control of a form.
type field struct {
	// Name is also the Field of the fault to show beside it.
	Name, Label, Help string
	// Value is shown until something else has been typed.
	Value string
	// Type is an input's, "text" by default. A password is not sent back after an error.
	Type                      string
	Placeholder, Autocomplete string
	Required                  bool
	// Verbatim is for keys, codes and addresses, which a phone must not correct or capitalise.
	Verbatim bool
	// Attrs are any further attributes, such as inputmode or accept.
	Attrs templ.Attributes
}

// An option is one choice of a selectField, radios or checkboxes.
type option struct{ Value, Label, Help string }

// A control is a field as it is drawn this time.
type control struct {
	field
	id, problem string
}

// resent reports whether the form being drawn is one that was sent and refused.
func (r *request) resent() bool { return r.mistake != nil && r.posted() && !r.otherForm }

func (r *request) control(f field) control {
	r.fieldCount++
	c := control{field: f, id: "f" + strconv.Itoa(r.fieldCount)}
	if typed := r.fields(f.Name); r.resent() && len(typed) > 0 && f.Type != "password" {
		c.Value = typed[0]
	}
	if r.mistake != nil && !r.otherForm && r.mistake.Field == f.Name {
		c.problem, r.mistakeShown = r.mistake.Message.In(r.Lang), true
	}
	return c
}

// ticked reports whether a box is to be drawn ticked: as it was sent, or else as it is stored.
func (r *request) ticked(name, value string, stored bool) bool {
	if r.resent() {
		return slices.Contains(r.fields(name), value)
	}
	return stored
}

func (c control) attributes() templ.Attributes {
	all := templ.Attributes{"id": c.id, "name": c.Name, "required": c.Required}
	if c.Help != "" || c.problem != "" {
		all["aria-describedby"] = c.id + "-notes"
	}
	if c.problem != "" {
		all["aria-invalid"], all["autofocus"] = "true", true
	}
	if c.Verbatim {
		all["autocapitalize"], all["autocorrect"], all["spellcheck"], all["autocomplete"] = "none", "off", "false", "off"
	}
	if c.Placeholder != "" {
		all["placeholder"] = c.Placeholder
	}
	if c.Autocomplete != "" {
		all["autocomplete"] = c.Autocomplete
	}
	maps.Copy(all, c.Attrs)
	return all
}

// beginForm notes whether the form about to be drawn is the one that was sent.
func (r *request) beginForm(action string) {
	path, _, _ := strings.Cut(action, "?")
	r.otherForm = r.posted() && path != r.c.Path()
}

// hiddenFields tie a form to its session, and to the shop and mode in which it was drawn.
func (r *request) hiddenFields() url.Values {
	fields := url.Values{}
	if r.signedIn() {
		fields.Set(tokenField, r.token())
	}
	if r.hasShop() {
		fields.Set(shopField, r.Shop.ID.String())
		fields.Set(modeField, r.mode())
	}
	return fields
}
