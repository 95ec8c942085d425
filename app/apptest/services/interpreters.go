package services

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// interpreters are what the sample receivers and the manual's commands run on.
var interpreters = []program{
	{[]string{"node"}, "Node.js 26 is not installed: its receiver is not tested."},
	{[]string{"php"}, "PHP is not installed (apt install php-cli php-sqlite3): its receiver is not tested."},
	{[]string{"python3"}, "Python is not installed (apt install python3): its receiver and the manual's commands are not tested."},
	{[]string{"sqlite3"}, "sqlite3 is not installed (apt install sqlite3): two receivers and the manual's commands are not tested."},
	{[]string{"curl"}, "curl is not installed (apt install curl): the manual's commands are not tested."},
	{[]string{"jq"}, "jq is not installed (apt install jq): the manual's commands are not tested."},
	{[]string{"openssl"}, "openssl is not installed (apt install openssl): the manual's commands are not tested."},
}

// Interpreters skips the test unless each of these programs is installed. In CI it fails it instead.
func Interpreters(tb testing.TB, names ...string) {
	tb.Helper()
	for _, name := range names {
		for _, p := range interpreters {
			if p.names[0] != name {
				continue
			}
			if _, installed := p.need(tb); !installed {
				tb.Skip(p.without)
			}
		}
	}
}

const withoutNodeModules = "The Node.js receiver's packages are not installed (npm install --prefix app/receiver/node): it is not tested."

func hasNodeModules() bool {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err == nil {
		_, err = os.Stat(filepath.Join(filepath.Dir(string(goMod)), "app/receiver/node/node_modules"))
	}
	return err == nil
}

// NodeModules is [Interpreters] for the packages of the Node.js receiver.
func NodeModules(tb testing.TB) {
	tb.Helper()
	switch {
	case hasNodeModules():
	case InCI():
		tb.Fatalf("%s With CI=true nothing may be left out.", withoutNodeModules)
	default:
		tb.Skip(withoutNodeModules)
	}
}

// InterpretersLeftOut is the part of [LeftOut] that is about the receivers and the manual.
func InterpretersLeftOut() (missing []string) {
	for _, p := range interpreters {
		if _, installed := p.find(); !installed {
			missing = append(missing, p.without)
		}
	}
	if !hasNodeModules() {
		missing = append(missing, withoutNodeModules)
	}
	return missing
}
