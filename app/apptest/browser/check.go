package browser

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/pokea-gateway/pokea/app/apptest/services"
)

// ScreenshotsVariable names the folder that [Tab.Check] writes into. Unset, no screenshot is taken.
const ScreenshotsVariable = "POKEA_SCREENSHOTS"

// Check fails the test if the page scrolls sideways or axe-core finds a serious or critical violation. It saves the
// whole page under a name such as payments-360-fr.png or payments-1280-en-dark.png.
func (t *Tab) Check(name string) {
	t.tb.Helper()
	if overflow := ask[string](t, "overflow"); overflow != "" {
		t.tb.Errorf("%s scrolls sideways, being %s", name, overflow)
	}
	t.screenshot(name)
	for _, violation := range t.violations() {
		t.tb.Errorf("%s: axe-core: %s", name, violation)
	}
	t.reportFaults()
}

func (t *Tab) violations() (found []string) {
	t.tb.Helper()
	axe, installed := services.Axe(t.tb)
	if !installed {
		return nil
	}
	// axe-core needs timers. The scripts that a loaded page went without do not run now.
	t.allowScripts(true)
	defer t.allowScripts(!t.options.NoScript)
	t.retry("run axe-core", func() (err error) {
		found, err = run(t, chromedp.Evaluate[[]string](axe+";\n"+expression("axe"), chromedp.EvalAwaitPromise))
		return err
	})
	return found
}

func (t *Tab) screenshot(name string) {
	t.tb.Helper()
	folder := os.Getenv(ScreenshotsVariable)
	if folder == "" {
		return
	}
	name = fmt.Sprintf("%s-%d-%s", name, t.options.Width, t.options.Language)
	if t.options.Dark {
		name += "-dark"
	}
	t.must("make the screenshots' folder", os.MkdirAll(folder, 0o755))
	t.do("scroll up", chromedp.Evaluate[chromedp.Void](`scrollTo({top: 0, behavior: "instant"})`))
	var png []byte
	t.retry("take a screenshot", func() (err error) {
		png, err = run(t, chromedp.FullScreenshot(100))
		return err
	})
	t.must("save a screenshot", os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644))
}

func (t *Tab) watch(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	note := func(format string, args ...any) { t.faults = append(t.faults, fmt.Sprintf(format, args...)) }
	switch event := event.(type) {
	case *page.EventFrameStoppedLoading:
		t.loads.Add(1)
	case *network.EventRequestWillBeSent:
		if event.Type == network.ResourceTypeDocument {
			t.document = event.RequestID
		}
		if url := event.Request.URL; !strings.HasPrefix(url, t.origin+"/") && !strings.HasPrefix(url, "data:") {
			note("a request to another origin: %s", url)
		}
	case *network.EventResponseReceived:
		if event.Response.Status >= http.StatusInternalServerError {
			note("status %d from %s", event.Response.Status, event.Response.URL)
		}
	case *log.EventEntryAdded:
		// A form that is refused comes back with a 4xx status, which Chromium logs.
		if entry := event.Entry; entry.Level == "error" && (entry.Source != "network" || entry.NetworkRequestID != t.document) {
			note("console: %s (%s)", entry.Text, entry.URL)
		}
	case *runtime.EventConsoleAPICalled:
		if event.Type == "error" && len(event.Args) > 0 {
			note("console: %s%s", event.Args[0].Value, event.Args[0].Description)
		}
	case *runtime.EventExceptionThrown:
		note("console: %v", &chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails})
	}
}

func (t *Tab) reportFaults() {
	t.tb.Helper()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, fault := range t.faults {
		t.tb.Errorf("%s", fault)
	}
	t.faults = nil
}
