PREFIX ?= /usr/local
LINT_VERSION := 2.16.0
SUPERVISOR := github.com/fergusstrange/embedded-postgres/v2/cmd/embedded-postgres
# The slowest package starts first.
PACKAGES ?= ./ui ./...
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

ifneq ($(filter true,$(CI))$(filter 1,$(RACE)),)
TEST_FLAGS += -race
endif

# The linter on PATH serves if it is the right version.
LINTER = $(if $(filter $(LINT_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,.tools/$(LINT_VERSION)/bin/golangci-lint)

.PHONY: help build run test chaos bench lint generate demo install dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Write bin/pokea, and bin/embedded-postgres, which looks after its PostgreSQL
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/pokea $(SUPERVISOR)

run: build ## Serve, on a PostgreSQL and a Redis of Pokea's own unless the settings name others
	exec bin/pokea serve

test: ## Run the tests (RACE=1 adds the race detector; PACKAGES=./tenants picks some)
	go run ./app/apptest/services/withpostgres go test -vet=off -p 3 $(TEST_FLAGS) $(PACKAGES)

chaos: ## Run the long fault suite (CHAOS_FLAGS="-seed 2", or -pgbouncer and -sentinel)
	go test ./app/chaos -v -count 1 -parallel 1 -timeout 30m -callbacks 110000 -faults 56 -clients 4000 $(CHAOS_FLAGS)

bench: ## Time everything that users wait for
	sh app/bench/run.sh

lint: ## Check formatting, common mistakes, and that generated code is up to date
	@$(if $(filter .tools/%,$(LINTER)),$(MAKE) --no-print-directory -s $(LINTER))
	go tool templ generate -check
	@! git ls-files --others -- '*_templ.go' 2>/dev/null | sed 's/$$/ is generated but not in git: add it/' | grep .
	go vet -tags bench ./...
	$(LINTER) run --allow-parallel-runners

generate: ## Write the Go code of the .templ pages
	go tool templ generate

demo: build ## Serve three shops with simulated traffic, apart from your own data
	exec bin/pokea demo

install: build ## Copy both programs to PREFIX/bin (/usr/local by default)
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/pokea bin/embedded-postgres "$(DESTDIR)$(PREFIX)/bin/"

dist: ## Write archives for Linux and macOS, and Debian packages, to dist/ (TARGETS=linux/amd64 picks some)
	sh deploy/dist.sh $(TARGETS)

# It is built here, since it reads no Go newer than the one that built it.
.tools/$(LINT_VERSION)/bin/golangci-lint:
	@echo "Installing golangci-lint $(LINT_VERSION), once"
	GOFLAGS= GOBIN="$(CURDIR)/$(@D)" go install -gcflags=all=-dwarf=false -ldflags=-s github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
