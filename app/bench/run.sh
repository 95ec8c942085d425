#!/bin/sh
# usage: run.sh [delivery | poll | reconcile | report | operator] [FLAG...]
#
# With no word it runs the benchmark in this folder, whose flags are in bench_test.go. A word runs that package's
# own benchmarks instead. Either way PostgreSQL is a new one, with fsync on.
set -eu
cd "$(dirname "$0")/../.."

package=bench
case "${1:-}" in
'' | -*) ;;
delivery | poll | reconcile | report | operator) package=$1 && shift ;;
*) sed -n '2s/^# //p' app/bench/run.sh >&2 && exit 2 ;;
esac
exec go run ./app/bench go test -tags bench -p 1 -v -run '^$' -bench . -timeout 60m "./app/$package/..." "$@"
