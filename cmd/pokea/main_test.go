package main

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/pokea-gateway/pokea/app/apptest"
)

func TestEveryCommandsHelpHasAnExampleOfIt(t *testing.T) {
	t.Parallel()
	parser, err := kong.New(&commands{}, grammar()...)
	apptest.Must(t, err)
	for _, command := range parser.Model.Leaves(false) {
		name := "pokea " + command.Path()
		if command.Help == "" || !regexp.MustCompile(`(?m)^  .*`+name+`\b`).MatchString(command.Detail) {
			t.Errorf("the help of %s has no example of it: %q", name, command.Detail)
		}
	}
}

func TestTheVersionIsPrinted(t *testing.T) {
	t.Parallel()
	out, err := pokeaCommand(t, nil, "version").Output()
	if err != nil || !regexp.MustCompile(`^pokea (v\d\S+|\(devel\)) go1\S+ \w+/\w+\n$`).Match(out) {
		t.Fatalf("got %q, %v", out, err)
	}
}

func TestAWrongSettingIsNamedWithItsFix(t *testing.T) {
	t.Parallel()
	settings := []string{"POKEA_DATA_DIR=" + t.TempDir(), "POKEA_ALLOW_NETWORKS=office", "POKEA_LOG_LEVEL=loud"}
	out, err := pokeaCommand(t, settings, "serve").CombinedOutput()
	for _, want := range []string{"POKEA_ALLOW_NETWORKS", "10.0.0.0/8", "POKEA_LOG_LEVEL", "debug"} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("got %q and %v, want a failure that says %q", out, err, want)
		}
	}
}

// Making a PostgreSQL takes seconds, so one serves for all of this.
func TestTheProgramOnItsOwnPostgreSQL(t *testing.T) {
	t.Parallel()
	port := sparePort()
	url := "http://127.0.0.1:" + port
	settings := []string{"POKEA_DATA_DIR=" + t.TempDir(), "POKEA_ADDR=127.0.0.1:" + port, "POKEA_PUBLIC_URL=" + url, "POKEA_ALLOW_NETWORKS=127.0.0.1"}
	serve := func() *job {
		server := startJob(t, pokeaCommand(t, settings, "serve"))
		server.awaitText("Pokea is ready")
		return server
	}
	server := serve()
	server.awaitText("/signup")

	t.Run("does what the manual says", func(t *testing.T) {
		for _, page := range []string{"README.md", "docs/integrating.md"} {
			t.Run(page, func(t *testing.T) {
				t.Parallel()
				follow(t, page, settings, port)
			})
		}
	})

	out, err := pokeaCommand(t, settings, "tenant", "create", "--name", "Duka", "--country", "Kenya", "--owner", "owner@example.com").Output()
	apptest.Must(t, err)
	key := regexp.MustCompile(`"test":"(pokea_test_\w+)"`).FindSubmatch(out)
	if key == nil {
		t.Fatalf("tenant create, beside a running server, printed %s", out)
	}
	simulate := func(reference string) {
		_, err := pokeaCommand(t, slices.Concat(settings, []string{"POKEA_API_KEY=" + string(key[1])}), "simulate", "mpesa", "--reference", reference).Output()
		apptest.Must(t, err)
	}
	simulate("before-restart")

	apptest.Must(t, server.stop())
	server = serve()
	server.awaitText("Pokea is ready at " + url + "\n")
	simulate("after-restart") // on the same connection, whose credentials need the same secret key
	apptest.Send(t, http.MethodGet, url+"/v1/events", http.Header{"Authorization": {"Bearer " + string(key[1])}}, nil).
		Want(http.StatusOK, "before-restart", "after-restart")
	apptest.Must(t, server.stop())
}
