// Package doctor checks an installation's settings and services, and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
)

// timeout bounds the checks of one service.
const timeout = 10 * time.Second

// A Level is how a check came out.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warn"
	Failure Level = "FAIL"
)

// A Finding is the result of one check. Any but OK has a fix.
type Finding struct {
	Level              Level
	Subject, Seen, Fix string
}

// A Report is every finding, in order.
type Report []Finding

// Failed reports whether any check failed.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r, func(f Finding) bool { return f.Level == Failure })
}

func (r Report) String() string {
	var text strings.Builder
	for _, f := range r {
		fmt.Fprintf(&text, "%-4s  %-10s  %s\n", f.Level, f.Subject, strings.Join(strings.Fields(f.Seen), " "))
		if f.Fix != "" {
			fmt.Fprintf(&text, "%18sFix: %s\n", "", f.Fix)
		}
	}
	return text.String()
}

func (r *Report) ok(subject, seen string) { *r = append(*r, Finding{OK, subject, seen, ""}) }
func (r *Report) warn(subject, seen, fix string) {
	*r = append(*r, Finding{Warning, subject, seen, fix})
}
func (r *Report) fail(subject, seen, fix string) {
	*r = append(*r, Finding{Failure, subject, seen, fix})
}

// Examine checks the installation that the settings describe.
func Examine(ctx context.Context, getenv func(string) string, now func() time.Time) (r Report) {
	cfg, err := config.Load(getenv)
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			name, fix, _ := strings.Cut(strings.TrimSpace(line), ": ")
			r.fail("settings", name+" is missing or wrong", fix)
		}
		return r
	}
	r.ok("settings", "all are well formed")
	if cfg.DatabaseURL != "" {
		r.database(ctx, cfg.DatabaseURL, *cfg.SecretKey, now)
	} else {
		r.dataFolder(ctx, cfg, now)
	}
	r.redis(ctx, cfg.RedisURL)
	r.publicURL(ctx, cfg, strings.TrimSpace(getenv("POKEA_PUBLIC_URL")) != "")
	return r
}

func (r *Report) dataFolder(ctx context.Context, cfg config.Config, now func() time.Time) {
	inspecting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	state, err := local.Inspect(inspecting, cfg)
	if err != nil {
		r.fail("folder", err.Error(), "check POKEA_DATA_DIR ("+cfg.DataDir+"), and run this as the user that runs Pokea")
		return
	}
	for _, missing := range state.Missing {
		r.warn("folder", "the built-in PostgreSQL depends on a download", "install "+missing)
	}
	switch {
	case state.DatabaseURL != "":
		r.database(ctx, state.DatabaseURL, state.SecretKey, now)
	case state.Exists:
		r.warn("database", "the built-in PostgreSQL in "+cfg.DataDir+" is stopped, so it was not checked", "start pokea serve, and run this again")
	default:
		r.warn("database", "there is none yet in "+cfg.DataDir, "pokea serve makes it; if you have one already, set POKEA_DATA_DIR or DATABASE_URL")
	}
}
