package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Field is a parameter or a member of a body. A nested one is named by its path, such as data[].payer.phone.
type Field struct {
	Name, Type, Description string
	Required                bool
	Values                  []string
}

type schema struct {
	Ref                 string `json:"$ref"`
	Type                types
	Format, Description string
	Enum, Required      []string
	Default             json.RawMessage
	Minimum, Maximum    json.Number
	Properties          map[string]*schema
	Items               *schema
	AnyOf, OneOf        []*schema
}

// types is JSON Schema's "type": a name, or a list of names.
type types []string

func (t *types) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(t))
}

func (d *document) resolve(s *schema) *schema {
	if s != nil && s.Ref != "" {
		return d.Components.Schemas[path.Base(s.Ref)]
	}
	return s
}

// fields flattens an object, its required members first. above holds the objects around it, to end a cycle.
func (d *document) fields(prefix string, s *schema, above []*schema) (fields []Field) {
	if s = d.resolve(s); s == nil || slices.Contains(above, s) {
		return nil
	}
	for _, name := range s.members() {
		member := s.Properties[name]
		fields = append(fields, d.field(prefix+name, member, slices.Contains(s.Required, name)))
		if member.Items != nil {
			member, name = member.Items, name+"[]"
		}
		fields = append(fields, d.fields(prefix+name+".", member, append(above, s))...)
	}
	return fields
}

func (s *schema) members() []string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return slices.Contains(s.Required, name) })
	return slices.Concat(s.Required, optional)
}

func (d *document) field(name string, s *schema, required bool) Field {
	f := Field{Name: name, Type: d.typeOf(s), Description: s.Description, Required: required, Values: s.Enum}
	if s.Items != nil {
		f.Description = cmp.Or(f.Description, s.Items.Description)
	}
	if s.Minimum != "" && s.Maximum != "" {
		f.Type += fmt.Sprintf(", %s to %s", s.Minimum, s.Maximum)
	}
	if s.Default != nil {
		f.Type += fmt.Sprintf(", by default %s", s.Default)
	}
	return f
}

func (d *document) typeOf(s *schema) string {
	s = d.resolve(s)
	var names []string
	for _, name := range s.Type {
		switch {
		case name == "array" && s.Items != nil:
			name = "array of " + d.typeOf(s.Items)
		case name == "string" && s.Format == "date-time":
			name = "RFC 3339 time"
		}
		names = append(names, name)
	}
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		names = append(names, d.typeOf(choice))
	}
	return cmp.Or(strings.Join(slices.Compact(names), " or "), "any JSON")
}

// sample writes the least JSON that a schema asks for.
func (d *document) sample(s *schema) string {
	switch s = d.resolve(s); {
	case len(s.Enum) > 0:
		return fmt.Sprintf("%q", s.Enum[0])
	case slices.Contains(s.Type, "object"):
		members := make([]string, len(s.Required))
		for i, name := range s.Required {
			members[i] = fmt.Sprintf("%q: %s", name, d.sample(s.Properties[name]))
		}
		return "{" + strings.Join(members, ", ") + "}"
	case slices.Contains(s.Type, "array"):
		return "[]"
	case slices.Contains(s.Type, "integer"):
		return "0"
	case slices.Contains(s.Type, "boolean"):
		return "false"
	}
	return `"…"`
}
