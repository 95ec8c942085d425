package services

import (
	"os"
	"testing"
)

// interpreters are what the sample receivers and the manual's commands run on.
var interpreters = []program{
	{[]string{"node"}, "Node.js is not installed (apt install nodejs npm): its receiver is not tested."},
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

// NodeModules is [Interpreters] for the packages of the package.json in a folder.
func NodeModules(tb testing.TB, folder string) {
	tb.Helper()
	const without = "The Node.js receiver's packages are not installed (npm install --prefix app/receiver/node): it is not tested."
	if _, err := os.Stat(folder + "/node_modules"); err != nil && InCI() {
		tb.Fatalf("%s With CI=true nothing may be left out.", without)
	} else if err != nil {
		tb.Skip(without)
	}
}
