package ui

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A criterion is one filter of a list: a choice among options or, if it has none, a date.
type criterion struct {
	field
	options []option
}

// code returns a value of the URL's query whose case does not matter.
func (r *request) code(name string) string { return strings.ToLower(r.query(name)) }

// criterion returns a choice that is set as the URL says, and whose first option lets everything through.
func (r *request) criterion(name, label string) criterion {
	return criterion{field{Name: name, Label: label, Value: r.code(name)}, []option{{Label: r.T("criteria.any")}}}
}

func (r *request) periodCriteria(read func(name string) string) []criterion {
	return []criterion{
		{Name: "from", Label: r.T("criteria.from"), Value: read("from"), Type: "date"},
		{Name: "to", Label: r.T("criteria.to"), Value: read("to"), Type: "date"},
	}
}

func (c *criterion) find(value string) int {
	return slices.IndexFunc(c.options, func(o option) bool { return o.Value == value })
}

// offer adds an option, unless its value has one.
func (c *criterion) offer(value, label string) {
	if c.find(value) < 0 {
		c.options = append(c.options, option{Value: value, Label: label})
	}
}

// chosen words the criterion's value.
func (c *criterion) chosen(r *request) string {
	if i := c.find(c.Value); i >= 0 {
		return c.options[i].Label
	}
	if day, err := time.Parse(time.DateOnly, c.Value); err == nil {
		return r.Lang.Date(day)
	}
	return c.Value
}

// checkCriteria refuses a value that is not on offer, since ignoring it would widen the list.
func checkCriteria(criteria []criterion) error {
	for _, c := range criteria {
		if c.options != nil && c.find(c.Value) < 0 {
			return fault.Invalid(c.Name, lang.T("“%.40s” is not one of the choices.", "« %.40s » ne fait pas partie des choix.").With(c.Value))
		}
	}
	return nil
}

func anyCriterion(criteria []criterion) bool {
	return slices.ContainsFunc(criteria, func(c criterion) bool { return c.Value != "" })
}

// withCriteria links to a path with the criteria that are set, and with further names and values.
func withCriteria(path string, criteria []criterion, pairs ...string) string {
	for _, c := range criteria {
		pairs = append(pairs, c.Name, c.Value)
	}
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Add(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
