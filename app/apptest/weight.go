package apptest

import (
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"
)

// PageBudget is what a page may weigh compressed, in bytes. The static files have the rest of a first visit's 50 KB.
const PageBudget = 35_000

// weigh fails the test if the page is over its budget.
func (p Page) weigh() {
	p.tb.Helper()
	if len(p.Body) <= PageBudget || p.Status != http.StatusOK || !strings.HasPrefix(p.Header.Get("Content-Type"), "text/html") {
		return
	}
	if size := len(fasthttp.AppendGzipBytes(nil, p.Body)); size > PageBudget {
		p.tb.Errorf("%s weighs %d bytes compressed", p.Path, size)
	}
}
