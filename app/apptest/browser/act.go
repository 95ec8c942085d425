package browser

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

//go:embed page.js
var pageScript string

// expression calls one of page.js's functions.
func expression(function string, args ...string) string {
	encoded, _ := json.Marshal(append([]string{}, args...))
	return fmt.Sprintf("%s.%s(...%s)", pageScript, function, encoded)
}

// ask calls one of page.js's functions on the loaded page. What it throws fails the test.
func ask[T any](t *Tab, function string, args ...string) (answer T) {
	t.tb.Helper()
	what := fmt.Sprintf("%s %q", function, args)
	t.retry(what, func() (err error) {
		answer, err = run(t, chromedp.Evaluate[T](
			`document.readyState === "complete" ? `+expression(function, args...)+` : undefined`, chromedp.EvalAwaitPromise))
		if _, thrown := errors.AsType[*chromedp.ExceptionError](err); thrown {
			t.must(what, err)
		}
		return err
	})
	return answer
}

// Go opens a path, or a whole URL of the site.
func (t *Tab) Go(path string) {
	t.tb.Helper()
	t.retry("go to "+path, func() error {
		_, err := run(t, chromedp.Navigate(t.origin+strings.TrimPrefix(path, t.origin)))
		return err
	})
}

// Path returns the path and query of the page.
func (t *Tab) Path() string {
	t.tb.Helper()
	return ask[string](t, "path")
}

// Text returns what the page shows, with every run of spaces of any kind as one space.
func (t *Tab) Text() string {
	t.tb.Helper()
	return ask[string](t, "text")
}

// Fill sets the field that has this name or label. A list takes an option's value or text, and a file field a path.
func (t *Tab) Fill(field, value string) {
	t.tb.Helper()
	if isFile := ask[bool](t, "fill", field, value); isFile {
		t.do("choose "+value, chromedp.SetUploadFiles(chromedp.JSPath(expression("field", field)), []string{value}))
	}
}

// Value returns what the field with this name or label holds.
func (t *Tab) Value(field string) string {
	t.tb.Helper()
	return ask[string](t, "value", field)
}

// Click clicks the uncovered link, button, label or summary that has this text, or else the first that holds it, with
// those in <main> first. It waits for the page that follows, if one does.
func (t *Tab) Click(text string) {
	t.tb.Helper()
	spot := ask[struct {
		X      float64 `json:"x"`
		Y      float64 `json:"y"`
		Leaves bool    `json:"leaves"`
	}](t, "aim", text)
	before := t.loads.Load()
	t.do("click "+text, chromedp.MouseClickXY(spot.X, spot.Y))
	t.retry("click "+text, func() error {
		if spot.Leaves && t.loads.Load() == before {
			return errors.New("no page followed")
		}
		return nil
	})
}

// WaitFor waits until the page shows a text.
func (t *Tab) WaitFor(text string) {
	t.tb.Helper()
	t.waitFor(text, func() {})
}

// ReloadUntil reloads the page until it shows a text, as someone does who waits on work in the background.
func (t *Tab) ReloadUntil(text string) {
	t.tb.Helper()
	t.waitFor(text, func() {
		time.Sleep(200 * time.Millisecond)
		_, _ = run(t, chromedp.Reload()) // The page's own refresh may get there first.
	})
}

func (t *Tab) waitFor(text string, otherwise func()) {
	t.tb.Helper()
	text = strings.Join(strings.Fields(text), " ")
	t.retry(fmt.Sprintf("wait for %q", text), func() error {
		shown := t.Text()
		if strings.Contains(shown, text) {
			return nil
		}
		otherwise()
		return fmt.Errorf("the page shows: %.3000s", shown)
	})
}
