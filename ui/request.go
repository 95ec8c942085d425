package ui

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// pageSize is the number of rows in one page of a list.
const pageSize = 25

const refreshHeader = "Refresh"

// A request is what a handler and its page know.
type request struct {
	*app.Services
	c   *fiber.Ctx
	ctx context.Context

	Lang lang.Language
	// Session is zero for a visitor who is signed out.
	Session tenants.Session
	// Shops are all that the user can reach. Shop, Role and Scope are the current one's, or zero if there is none.
	Shops []tenants.Access
	Shop  tenants.Tenant
	Role  tenants.Role
	Scope payment.Scope

	// subject is what the audit log says was acted on. It starts as the path's :id.
	subject string

	mistake      *fault.Error // why the form is being shown again
	mistakeShown bool         // a field has shown it
	mistakeLoose bool         // no field shows it, so the layout does
	otherForm    bool         // the form being drawn is not the one that was sent
	holdsSecret  bool
	fieldCount   int
	formToken    string
}

func (r *request) signedIn() bool                { return !r.Session.ID.IsZero() }
func (r *request) hasShop() bool                 { return !r.Shop.ID.IsZero() }
func (r *request) can(p tenants.Permission) bool { return r.Role.Can(p) }
func (r *request) posted() bool                  { return r.c.Method() == http.MethodPost }
func (r *request) client() netip.Addr            { return r.Proxies.Client(r.c) }

// param returns a part of the path.
func (r *request) param(name string) string { return r.c.Params(name) }

// query returns a value of the URL's query, trimmed.
func (r *request) query(name string) string { return strings.TrimSpace(r.c.Query(name)) }

// field returns a value of the posted form, as typed.
func (r *request) field(name string) string {
	if values := r.fields(name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// fields returns every posted value of one name. An upload's body is its handler's to read, so its URL stands in.
func (r *request) fields(name string) []string {
	args := r.c.Context().QueryArgs()
	if !r.c.Request().IsBodyStream() {
		args = r.c.Context().PostArgs()
	}
	var values []string
	for _, value := range args.PeekMulti(name) {
		values = append(values, string(value))
	}
	return values
}

// paging asks for the page of a list that the URL names.
func (r *request) paging() database.Paging {
	return database.Paging{Limit: pageSize, After: r.query("after")}
}

// here returns the current URL with some of its query replaced, given as names and values. An empty value removes.
func (r *request) here(pairs ...string) string {
	query, _ := url.ParseQuery(string(r.c.Context().QueryArgs().QueryString())) // It has just been encoded.
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(localPath(r.c.Path(), "/")+"?"+query.Encode(), "?")
}

// render answers with a page.
func (r *request) render(page templ.Component) error {
	var html bytes.Buffer
	if err := page.Render(r.ctx, &html); err != nil {
		return fmt.Errorf("render a page: %w", err)
	}
	if r.mistake != nil && !r.mistakeShown && !r.mistakeLoose {
		r.mistakeLoose = true
		return r.render(page)
	}
	r.c.Set(fiber.HeaderContentType, fiber.MIMETextHTMLCharsetUTF8)
	return r.c.Send(html.Bytes())
}

// invalid shows a form again, as it was typed, with err beside the field that it names or else above the page.
// An error that is not the user's to mend is returned as it is.
func (r *request) invalid(err error, page templ.Component) error {
	if !r.blame(err) {
		return err
	}
	return r.render(page)
}

// blame is the first half of invalid, for a page that another handler draws. It reports whether err is the user's.
func (r *request) blame(err error) bool {
	mistake, ok := fault.As(err)
	if !ok || mistake.Kind == fault.KindNotFound {
		return false
	}
	r.mistake = mistake
	r.c.Status(int(mistake.Kind))
	return true
}

func (r *request) redirect(path string) error { return r.c.Redirect(path, http.StatusSeeOther) }

// done redirects to a page that will say, once, that something worked.
func (r *request) done(path, message string) error {
	r.flash(good, message)
	return r.redirect(path)
}

// refreshIn has the browser load the page again, for as long as its handler asks for that.
func (r *request) refreshIn(seconds int) { r.c.Set(refreshHeader, strconv.Itoa(seconds)) }

// next returns the page that the form or the URL asks to go to afterwards, if it is one of ours.
func (r *request) next(fallback string) string {
	return localPath(r.field("next"), localPath(r.query("next"), fallback))
}

func localPath(path, fallback string) string {
	// Browsers read a backslash as a slash, and skip tabs and line ends, which url.Parse refuses.
	if _, err := url.Parse(path); err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return fallback
	}
	return path
}
