// Package browser drives Chromium as a merchant would, and holds every page to the rules that all of Pokea's keep.
//
//	tab := browser.Open(t, gateway.URL, browser.Options{Width: browser.Phone, Language: lang.French})
//	tab.Go("/signin")
//	tab.Fill("email", "awa@example.com")
//	tab.Click("Se connecter")
//	tab.WaitFor("Tableau de bord")
//	tab.Check("dashboard")
//
// A console error, a breach of the content security policy, a status of 500 or above and a request to another
// origin fail the test whenever they happen. [Tab.Check] adds sideways scrolling and axe-core.
// Run .ci/install-axe once in each checkout, or axe-core is left out. POKEA_SCREENSHOTS=DIR saves each checked page.
package browser

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/lang"
)

// patience is how long one step may take. Only a test that fails uses it up.
const patience = 90 * time.Second

// A Width is that of a screen, in CSS pixels.
type Width int64

// The widths that pages are designed for.
const (
	Phone   Width = 360
	Desktop Width = 1280
)

// Options describe a visitor. The zero value is a light desktop in English that runs scripts.
type Options struct {
	Width    Width
	Language lang.Language
	Dark     bool
	NoScript bool
	Cookies  []*http.Cookie
}

// A Tab is one visitor, with cookies of its own.
type Tab struct {
	tb      testing.TB
	ctx     context.Context
	origin  string
	options Options
	loads   atomic.Int64

	mu       sync.Mutex
	document network.RequestID
	faults   []string
}

// Open opens a blank tab for the site at origin. It skips the test if Chromium is not installed.
func Open(tb testing.TB, origin string, options Options) *Tab {
	tb.Helper()
	options.Width, options.Language = cmp.Or(options.Width, Desktop), cmp.Or(options.Language, lang.English)
	t := &Tab{tb: tb, origin: origin, options: options}
	root, err := chromium(services.Chromium(tb))
	t.must("open the browser", err)
	ctx, closeTab := chromedp.NewContext(root, chromedp.WithNewBrowserContext(), chromedp.WithListener(t.watch))
	t.ctx = ctx
	tb.Cleanup(func() {
		closeTab()
		t.reportFaults()
	})
	t.must("open a tab", chromedp.Do(ctx))

	scheme := "light"
	if options.Dark {
		scheme = "dark"
	}
	t.do("size the tab", chromedp.EmulateViewport(int64(options.Width), 800))
	call(t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	call(t, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Mozilla/5.0 Chrome", AcceptLanguage: string(options.Language)})
	t.allowScripts(!options.NoScript)
	for _, cookie := range options.Cookies {
		call(t, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: origin, Path: "/"})
	}
	return t
}

func (t *Tab) allowScripts(allowed bool) {
	t.tb.Helper()
	call(t, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !allowed})
}

func call[P, R any](t *Tab, command cdp.Command[P, R], params P) {
	t.tb.Helper()
	t.do("set the tab up", chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, command, params)
		return err
	}))
}

func run[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (t *Tab) do(what string, action chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	_, err := run(t, action)
	t.must(what, err)
}

func (t *Tab) must(what string, err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatalf("%s: %v", what, err)
	}
}

// retry repeats a step until it works: a page that refreshes itself can cut any of them short.
func (t *Tab) retry(what string, step func() error) {
	t.tb.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if err := step(); err == nil || time.Now().After(deadline) {
			t.must(what, err)
			return
		}
	}
}
