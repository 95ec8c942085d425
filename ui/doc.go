// Package ui is the merchant's web app.
//
// # Adding a page
//
// Declare it in its area's routes function. The table says who may use it and, if it changes, reveals or exports
// anything, the name under which the audit log records it:
//
//	get("/things", tenants.View, listThings),
//	get("/things.csv", tenants.Export, exportThings).audited("things.export"),
//	post("/things", tenants.Configure, "thing.create", createThing),
//
// A handler gets a request (request.go) whose session, shop, mode, permission and origin have been checked. An error
// that it returns becomes a page with the right status.
//
//	func createThing(r *request) error {
//		thing, err := r.Things.Create(r.ctx, r.Scope, r.field("name"))
//		if err != nil {
//			return r.invalid(err, newThingPage(r)) // the form again, as typed, with the error beside its field
//		}
//		r.subject = thing.ID.String()
//		return r.done("/things", r.T("things.created", "Name", thing.Name))
//	}
//
// The page is a component in a .templ file beside the handler, made of those in layout.templ, components.templ and
// forms.templ, with the formatters of format.go. A field's name is the Field of the fault that concerns it.
//
//	templ newThingPage(r *request) {
//		@page(r, r.T("things.new")) {
//			@pageHeader(r.T("things.new"), "")
//			@card("") {
//				@form(r, "/things") {
//					@input(r, field{Name: "name", Label: r.T("things.name"), Required: true})
//					@submit(r.T("common.save"), primary)
//				}
//			}
//		}
//	}
//
// A signed-in user's form that is sent twice is handled once, and both get the same answer. Handlers need do nothing
// for that, except those of uploads and of signed-out forms.
//
// # Text
//
// Text lives in locales/<area>.en.toml and locales/<area>.fr.toml, under quoted keys. In French, the space before
// : ; ? ! and inside « » is made unbreakable on loading.
//
//	"things.created" = "{{.Name}} was added."                                   # r.T("things.created", "Name", name)
//	"things.count" = { one = "{{.Count}} thing", other = "{{.Count}} things" }  # r.N("things.count", n)
//
// A test fails on a key that the code uses and a language lacks. Text that belongs to other packages is a lang.Text,
// read with In(r.Lang).
//
// # Style
//
// Every static/*.css file joins one stylesheet, in the order of their names. static/00-base.css holds the colours and
// the utility classes: stack, cluster, spread, grid, muted, small, num, mono, sr-only, wide-only. The content security
// policy forbids inline style and script.
package ui
