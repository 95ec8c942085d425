package ui

import (
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"

	"github.com/pokea-gateway/pokea/app/lang"
)

var frenchSpacing = strings.NewReplacer(
	" :", lang.Space+":", " ;", lang.Space+";", " ?", lang.Space+"?", " !", lang.Space+"!", " »", lang.Space+"»", "« ", "«"+lang.Space)

var catalogs = sync.OnceValue(func() map[lang.Language]*i18n.Localizer {
	all := i18n.NewBundle(language.English)
	all.RegisterUnmarshalFunc("toml", toml.Unmarshal)
	for _, name := range must(fs.Glob(files, "locales/*.toml")) {
		text := string(must(files.ReadFile(name)))
		if strings.HasSuffix(name, ".fr.toml") {
			text = frenchSpacing.Replace(text)
		}
		if _, err := all.ParseMessageFileBytes([]byte(text), name); err != nil {
			panic(fmt.Errorf("%s: %w", name, err))
		}
	}
	return map[lang.Language]*i18n.Localizer{lang.English: i18n.NewLocalizer(all, "en"), lang.French: i18n.NewLocalizer(all, "fr")}
})

// T returns a message in the reader's language. Its values are given as names and values in turn.
func (r *request) T(key string, values ...any) string { return r.translate(key, nil, values) }

// N is T for a message that has plural forms. The message gets the formatted count as Count.
func (r *request) N(key string, count int, values ...any) string {
	return r.translate(key, count, append([]any{"Count", r.number(count)}, values...))
}

func (r *request) translate(key string, count any, values []any) string {
	data := make(map[any]any, len(values)/2)
	for i := 0; i+1 < len(values); i += 2 {
		data[values[i]] = values[i+1]
	}
	text, err := catalogs()[r.Lang].Localize(&i18n.LocalizeConfig{MessageID: key, TemplateData: data, PluralCount: count})
	if text == "" {
		r.Log.Error("a translation is missing", "key", key, "error", err)
		return key
	}
	return text
}
