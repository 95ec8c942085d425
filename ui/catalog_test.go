package ui

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
)

var (
	placeholder = regexp.MustCompile(`{{\s*\.(\w+)`)
	usedKey     = regexp.MustCompile(`\.[TN]\(\s*"([a-z0-9_]+\.[\w.-]*)"\s*([,)+])`)
)

// placeholdersOf returns, for each key of a language, the names of the values that its message takes.
func placeholdersOf(t *testing.T, language string) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	for _, name := range must(fs.Glob(files, "locales/*."+language+".toml")) {
		file, err := i18n.ParseMessageFileBytes(must(files.ReadFile(name)), name, map[string]i18n.UnmarshalFunc{"toml": toml.Unmarshal})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, message := range file.Messages {
			if _, twice := all[message.ID]; twice || message.Other == "" {
				t.Errorf("%s: %s is empty or is defined twice", name, message.ID)
			}
			var names []string
			for _, match := range placeholder.FindAllStringSubmatch(message.Other, -1) {
				names = append(names, match[1])
			}
			slices.Sort(names)
			all[message.ID] = slices.Compact(names)
		}
	}
	return all
}

func TestEveryMessageIsInBothLanguages(t *testing.T) {
	t.Parallel()
	english, french := placeholdersOf(t, "en"), placeholdersOf(t, "fr")
	for key, values := range english {
		if others, ok := french[key]; !ok {
			t.Errorf("%s has no French", key)
		} else if !slices.Equal(values, others) {
			t.Errorf("%s takes %v in English and %v in French", key, values, others)
		}
	}
	for key := range french {
		if _, ok := english[key]; !ok {
			t.Errorf("%s has no English", key)
		}
	}
}

func TestValuesThatPagesLookUpByNameHaveMessages(t *testing.T) {
	t.Parallel()
	keys := placeholdersOf(t, "en")
	for declaration, prefixes := range map[string][]string{
		"payment/status.go Status":        {"status."},
		"provider/api.go Cause":           {"cause."},
		"provider/callback.go Doubt":      {"callback_reason.", "callback_remedy."},
		"ledger/record.go CallbackReason": {"callback_reason.", "callback_remedy."},
		"ledger/record.go CallbackState":  {"callback_state."},
		"simulate/scenario.go Scenario":   {"scenario.", "scenario_help."},
	} {
		file, kind, _ := strings.Cut(declaration, " ")
		constants := regexp.MustCompile(` `+kind+` += "(\w+)"`).FindAllStringSubmatch(string(must(os.ReadFile("../app/"+file))), -1)
		if len(constants) == 0 {
			t.Errorf("%s has no constants", declaration)
		}
		for _, constant := range constants {
			for _, prefix := range prefixes {
				if _, ok := keys[prefix+constant[1]]; !ok {
					t.Errorf("no catalog has %s%s", prefix, constant[1])
				}
			}
		}
	}
}

func TestEveryKeyInTheCodeHasAMessage(t *testing.T) {
	t.Parallel()
	keys := slices.Collect(maps.Keys(placeholdersOf(t, "en")))
	for _, name := range must(filepath.Glob("*.go")) {
		if name == "doc.go" {
			continue
		}
		for _, match := range usedKey.FindAllStringSubmatch(string(must(os.ReadFile(name))), -1) {
			used, isPrefix := match[1], match[2] == "+"
			if !slices.ContainsFunc(keys, func(key string) bool { return key == used || isPrefix && strings.HasPrefix(key, used) }) {
				t.Errorf("%s uses %s, which no catalog has", name, used)
			}
		}
	}
}
