package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/provider/all"
)

var (
	manual = os.DirFS(checkout)
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(manual, name)
	apptest.Must(t, err)
	return string(text)
}

// follow types a page's sh blocks into one shell, and waits for each line of its text blocks, in which "…" stands for
// anything. Only the ports and the folder of the programs are changed. The console blocks are the server's to run.
func follow(t *testing.T, name string, settings []string, serverPort string) {
	services.Interpreters(t, "curl", "jq", "openssl", "python3", "sqlite3")
	first, second, page := sparePort(), sparePort(), readPage(t, name)
	here := strings.NewReplacer(":8080", ":"+serverPort, ":3000", ":"+first, "PORT=3000", "PORT="+first, ":3001", ":"+second,
		"bin/pokea", programs+"/pokea", "bin/", t.TempDir()+"/")
	bash := exec.Command("bash", "-euo", "pipefail")
	bash.Dir = checkout
	bash.Env = slices.Concat(os.Environ(), []string{"DATABASE_URL=", "REDIS_URL=", "POKEA_SECRET_KEY=", "GORACE=atexit_sleep_ms=0", "TMPDIR=" + t.TempDir()}, settings)
	keyboard, err := bash.StdinPipe()
	apptest.Must(t, err)
	shell := startJob(t, bash)
	for i, block := range fenced.FindAllStringSubmatch(page, -1) {
		switch block[1] {
		case "sh":
			_, err := fmt.Fprintf(keyboard, "%s\necho end of block %d\n", here.Replace(block[2]), i)
			apptest.Must(t, err)
			shell.awaitText(fmt.Sprintf("end of block %d\n", i))
		case "text":
			for line := range strings.Lines(block[2]) {
				shown := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*"))
				shell.await(line, func() bool { return shown.MatchString(shell.String()) })
			}
		}
	}
	apptest.Equal(t, "events verified", strings.Count(shell.String(), "verified "), strings.Count(page, "\nverified "))
}

func TestTheManualNamesOnlyTargetsThatExist(t *testing.T) {
	t.Parallel()
	makefile := readPage(t, "Makefile")
	for _, name := range pages(t) {
		for _, target := range regexp.MustCompile("(?m)(?:`|^|=\\S+ )make ([a-z]+)(?:`|$| +#| [A-Z]+=)").FindAllStringSubmatch(readPage(t, name), -1) {
			if !strings.Contains(makefile, "\n"+target[1]+":") {
				t.Errorf("%s names make %s", name, target[1])
			}
		}
	}
}

func pages(t *testing.T) (names []string) {
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		found, err := fs.Glob(manual, pattern)
		apptest.Must(t, err)
		names = append(names, found...)
	}
	return names
}

func TestTheManualHasAWorkingRegistrationForEachProviderThatNeedsOne(t *testing.T) {
	t.Parallel()
	g, page := apptest.New(t), readPage(t, "docs/integrating.md")
	for _, p := range all.Providers() {
		spec := p.Spec()
		if !spec.Registration.Needed {
			continue
		}
		row := regexp.MustCompile("(?m)^\\| \\[`" + string(spec.ID) + "`\\].*`" + regexp.QuoteMeta(spec.Registration.IDName) + "` \\| `(.+)` \\|$").FindStringSubmatch(page)
		if row == nil {
			t.Errorf("docs/integrating.md has no row for %s and its %s", spec.ID, spec.Registration.IDName)
			continue
		}
		account := g.Shop(spec.Countries[0]).Connect(string(spec.ID))
		body := apptest.Object{"connection": account.ID, "reference": "order-1043", "amount": 5000, "currency": account.Account.Currency}
		apptest.Must(t, json.Unmarshal([]byte("{"+row[1]+"}"), &body))
		account.Shop.Post("/v1/payments", body).Want(http.StatusCreated, `"status":"pending"`)
	}
}
