// Package reference lays an OpenAPI document out for reading: calls by section, with their fields flattened.
package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A Reference is the whole API.
type Reference struct {
	Sections []Section
	Events   []EventGroup
	// Problem has the fields of a refusal.
	Problem []Field
}

// A Section is the calls under one tag.
type Section struct {
	Name  string
	Calls []Call
}

// Slug is the section's name in a URL.
func (s Section) Slug() string { return strings.ReplaceAll(strings.ToLower(s.Name), " ", "-") }

// A Call is one operation.
type Call struct {
	ID, Method, Path, Summary, Description string
	ForOrganisations                       bool
	// Upload says that the body is a file, not JSON.
	Upload                   bool
	Status                   string
	Parameters, Body, Answer []Field
	sample                   string
}

// An EventGroup is the event types that share one shape.
type EventGroup struct {
	Types           []EventType
	Headers, Fields []Field
}

// An EventType is a type and what it means.
type EventType struct{ Name, Meaning string }

type (
	document struct {
		Paths, Webhooks map[string]map[string]operation
		Components      struct{ Schemas map[string]*schema }
	}
	operation struct {
		OperationID, Summary, Description string
		Tags                              []string
		Security                          []map[string][]string
		Parameters                        []parameter
		RequestBody                       message
		Responses                         map[string]message
	}
	parameter struct {
		Name, Description string
		Required          bool
		Schema            *schema
	}
	message struct {
		Content map[string]struct{ Schema *schema }
	}
)

func (m message) json() *schema { return m.Content["application/json"].Schema }

var methods = []string{http.MethodPost, http.MethodGet, http.MethodPut, http.MethodPatch, http.MethodDelete}

// Read lays out a document.
func Read(openAPI []byte) (*Reference, error) {
	var d document
	if err := json.Unmarshal(openAPI, &d); err != nil {
		return nil, fmt.Errorf("read the OpenAPI document: %w", err)
	}
	calls := map[string][]Call{}
	for _, path := range slices.Sorted(maps.Keys(d.Paths)) {
		for _, method := range methods {
			if op, ok := d.Paths[path][strings.ToLower(method)]; ok {
				calls[op.Tags[0]] = append(calls[op.Tags[0]], d.call(method, path, op))
			}
		}
	}
	r := &Reference{Events: d.events(), Problem: d.fields("", d.Components.Schemas["Problem"], nil)}
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		r.Sections = append(r.Sections, Section{name, calls[name]})
	}
	return r, nil
}

func (d *document) call(method, path string, op operation) Call {
	status, body := slices.Min(slices.Collect(maps.Keys(op.Responses))), op.RequestBody.json()
	c := Call{
		ID: op.OperationID, Method: method, Path: path, Summary: op.Summary, Description: op.Description, Status: status,
		ForOrganisations: len(op.Security) > 0, Upload: body == nil && len(op.RequestBody.Content) > 0,
		Parameters: d.parameters(op), Body: d.fields("", body, nil), Answer: d.fields("", op.Responses[status].json(), nil),
	}
	if body != nil {
		c.sample = d.sample(body)
	}
	return c
}

func (d *document) parameters(op operation) (fields []Field) {
	for _, p := range op.Parameters {
		f := d.field(p.Name, p.Schema, p.Required)
		f.Description = cmp.Or(p.Description, f.Description)
		fields = append(fields, f)
	}
	return fields
}

// events groups the types by schema, the largest group first.
func (d *document) events() (groups []EventGroup) {
	places := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(d.Webhooks)) {
		op := d.Webhooks[name]["post"]
		body := op.RequestBody.json()
		place, known := places[body.Ref]
		if !known {
			place, places[body.Ref] = len(groups), len(groups)
			groups = append(groups, EventGroup{Headers: d.parameters(op), Fields: d.fields("", body, nil)})
		}
		groups[place].Types = append(groups[place].Types, EventType{name, op.Summary})
	}
	slices.SortStableFunc(groups, func(a, b EventGroup) int { return len(b.Types) - len(a.Types) })
	return groups
}

// Curl is a command that makes the call on a server, with what is required left to fill in.
func (c Call) Curl(server string) string {
	command := "curl "
	if c.Method != http.MethodGet {
		command += "-X " + c.Method + " "
	}
	command += fmt.Sprintf("'%s%s' \\\n  -H \"Authorization: Bearer $POKEA_API_KEY\"", server, strings.NewReplacer("{", "<", "}", ">").Replace(c.Path))
	switch {
	case c.Upload:
		command += " \\\n  --data-binary @FILE"
	case c.sample != "":
		command += " \\\n  -d '" + c.sample + "'"
	}
	return command
}
