package postgres

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Client finds a program such as pg_dump for a server of the given major version. An older one refuses the server,
// and a newer one may write what the server cannot take back, so it picks the oldest that is new enough.
func Client(ctx context.Context, name string, major int) (path string, err error) {
	places := []string{name}
	for _, bin := range candidates(ctx) {
		places = append(places, filepath.Join(bin, name))
	}
	best := 0
	for _, place := range places {
		out, _ := exec.CommandContext(ctx, place, "--version").Output()
		if match := versionLine.FindSubmatch(out); match != nil {
			// On a tie the later wins, since what is on PATH may be a wrapper that picks a version by itself.
			if found, _ := strconv.Atoi(string(match[2])); found >= major && (best == 0 || found <= best) {
				path, best = place, found
			}
		}
	}
	if path == "" {
		return "", fmt.Errorf("install %s %d (apt install postgresql-client-%[2]d, or brew install postgresql@%[2]d)", name, major)
	}
	return path, nil
}

// Missing says what to install so that a start on the folder needs no download of PostgreSQL. It is empty if nothing.
func Missing(ctx context.Context, dir string) (string, error) {
	account, err := findAccount(filepath.Join(dir, dataDir))
	if err != nil {
		return "", err
	}
	chosen, err := choose(ctx, dir, account)
	return chosen.wanted, err
}
