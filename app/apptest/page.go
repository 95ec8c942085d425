package apptest

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// A Page is what a [Visitor] ended on, after any redirects.
type Page struct {
	Response
	// Path is its path and query.
	Path string

	visitor *Visitor
}

// Text returns what the page says, with every run of spaces, unbreakable ones too, as one plain space.
func (p Page) Text() string { return textOf(p.root()) }

// Want fails the test unless the page has this status and its [Page.Text] holds each of the texts.
func (p Page) Want(status int, texts ...string) Page {
	p.tb.Helper()
	said := p.Text()
	if p.Status != status {
		p.tb.Fatalf("%s: got status %d, want %d: %.3000s", p.Path, p.Status, status, said)
	}
	for _, text := range texts {
		if !strings.Contains(said, strings.Join(strings.Fields(text), " ")) {
			p.tb.Fatalf("%s does not say %q: %.3000s", p.Path, text, said)
		}
	}
	return p
}

// Lacks fails the test if the page holds any of the texts, shown or in its markup.
func (p Page) Lacks(texts ...string) Page {
	p.tb.Helper()
	for _, text := range texts {
		if bytes.Contains(p.Body, []byte(text)) || strings.Contains(p.Text(), text) {
			p.tb.Fatalf("%s holds %q: %.3000s", p.Path, text, p.Text())
		}
	}
	return p
}

// Follow opens the first link whose text holds the given one.
func (p Page) Follow(text string) Page {
	p.tb.Helper()
	for node := range p.root().Descendants() {
		if href, ok := attribute(node, "href"); ok && node.Data == "a" && strings.Contains(textOf(node), text) {
			return p.visitor.Get(href)
		}
	}
	p.tb.Fatalf("%s has no link %q: %.3000s", p.Path, text, p.Text())
	return Page{}
}

// Submit posts the page's first form whose action ends as given. The pairs, names and values in turn, replace what
// its fields hold.
func (p Page) Submit(action string, pairs ...string) Page {
	p.tb.Helper()
	target, values := p.Form(action)
	maps.Copy(values, valuesOf(pairs))
	return p.visitor.postForm(target, values)
}

// Form returns the whole action, and the values, of the first posting form whose action's path ends as given.
func (p Page) Form(action string) (target string, values url.Values) {
	p.tb.Helper()
	for node := range p.root().Descendants() {
		target, _ := attribute(node, "action")
		method, _ := attribute(node, "method")
		if path, _, _ := strings.Cut(target, "?"); method == "post" && strings.HasSuffix(path, action) {
			return target, fieldsOf(node)
		}
	}
	p.tb.Fatalf("%s has no form for %s: %.3000s", p.Path, action, p.Text())
	return "", nil
}

func fieldsOf(form *html.Node) url.Values {
	values := url.Values{}
	for node := range form.Descendants() {
		name, _ := attribute(node, "name")
		value, _ := attribute(node, "value")
		kind, _ := attribute(node, "type")
		_, checked := attribute(node, "checked")
		_, selected := attribute(node, "selected")
		switch {
		case node.Data == "option":
			if name, _ = attribute(node.Parent, "name"); selected || !values.Has(name) {
				values.Set(name, value)
			}
		case name == "":
		case node.Data == "textarea":
			values.Add(name, cmp.Or(node.FirstChild, &html.Node{}).Data)
		case node.Data == "input" && (checked || kind != "checkbox" && kind != "radio"):
			values.Add(name, value)
		}
	}
	return values
}

func (p Page) root() *html.Node {
	root, err := html.Parse(bytes.NewReader(p.Body))
	Must(p.tb, err)
	return root
}

func textOf(root *html.Node) string {
	var words []string
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func attribute(node *html.Node, name string) (string, bool) {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}
