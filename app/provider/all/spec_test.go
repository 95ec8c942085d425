package all_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/all"
)

func TestSpecsSpeakFrenchAndEnglish(t *testing.T) {
	t.Parallel()
	for _, p := range all.Providers() {
		spec := p.Spec()
		sentences := slices.Concat([]lang.Text{spec.Evidence, spec.ProofNote}, spec.Steps, spec.StepsWithURL)
		for _, field := range slices.Concat(spec.Fields, spec.Registration.Details) {
			if sentences = append(sentences, field.Help); field.Label.EN == "" || field.Label.FR == "" {
				t.Errorf("%s: %s lacks a label", spec.ID, field.Name)
			}
		}
		for _, text := range sentences {
			if text.EN == "" || text.FR == "" || text.EN == text.FR {
				t.Errorf("%s: %+v is not in both languages", spec.ID, text)
			}
		}
		if _, receives := p.(provider.Receiver); receives != (len(spec.StepsWithURL) > 0) {
			t.Errorf("%s must have steps with a callback URL if, and only if, it has such a URL", spec.ID)
		}
		if slices.ContainsFunc(spec.Fields, func(f provider.Field) bool { return f.Rare && f.Required }) {
			t.Errorf("%s would fold a required setting away", spec.ID)
		}
		if len(spec.Steps)+len(spec.StepsWithURL) == 0 || !slices.ContainsFunc(spec.Fields, func(f provider.Field) bool { return f.Name == provider.BaseURL }) {
			t.Errorf("%s lacks its steps or base_url", spec.ID)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	apptest.Must(t, err)
	return text
}

func TestEverySampleIsNamedByATest(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob("../*/testdata/*.*")
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	for _, sample := range samples {
		tests, _ := filepath.Glob(filepath.Join(filepath.Dir(sample), "../*_test.go"))
		name := filepath.Base(sample)
		if !slices.ContainsFunc(tests, func(test string) bool {
			code := read(t, test)
			return bytes.Contains(code, []byte(`"`+name+`"`)) || name == "vectors.json" && bytes.Contains(code, []byte("sampletest.Vectors("))
		}) {
			t.Errorf("no test names %s", sample)
		}
	}
}

func TestManualsTableFollowsTheSpecs(t *testing.T) {
	t.Parallel()
	const docs = "../../../docs/"
	var table strings.Builder
	for _, p := range all.Providers() {
		read(t, docs+"providers/"+string(p.Spec().ID)+".md")
		table.WriteString(tableRow(p))
	}
	if !bytes.Contains(read(t, docs+"providers.md"), []byte("---|\n"+table.String()+"\n")) {
		t.Errorf("the table in docs/providers.md should have these rows:\n%s", table.String())
	}
}

func tableRow(p provider.Provider) string {
	spec := p.Spec()
	polling, listing, registration, evidence := "No", "No", "Optional", spec.Evidence.EN
	if _, polls := p.(provider.Poller); polls {
		if polling = "Yes"; spec.API.Delay > 0 {
			polling = fmt.Sprintf("After %.0f min", spec.API.Delay.Minutes())
		}
	}
	if _, lists := p.(provider.Lister); lists {
		if listing = "Yes"; spec.API.ListingDepth > 0 {
			listing = fmt.Sprintf("Last %.0f h", spec.API.ListingDepth.Hours())
		}
	}
	if spec.Registration.Needed {
		registration = "Needed: `" + spec.Registration.IDName + "`"
		for _, detail := range spec.Registration.Details {
			if detail.Required {
				registration += ", `" + detail.Name + "`"
			}
		}
	}
	if spec.Experimental {
		evidence = "**Experimental.** " + evidence
	}
	return fmt.Sprintf("| [%s](providers/%s.md) `%[2]s` | %s | %s | %s | %s | %s |\n",
		spec.Name, spec.ID, spec.ProofNote.EN, polling, listing, registration, evidence)
}
