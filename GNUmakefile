# Each target installs the tools that it needs. See internal/testenv/tools.

TOOL    := go run ./internal/cmd/tool
SERVER  := go run ./internal/cmd/server
# Go's test cache cannot see the servers or the built provider, so it is off.
GO_TEST := go test -race -count=1 -parallel=4 -timeout=45m

PORT      ?= 8080
PACKAGES  ?= ./...
TESTFLAGS ?=

POSTGRES_PACKAGES ?= $(addprefix ./internal/,agent schedule fleet execution/conductorruns provider/...)
# These use a server of their own, or take long over what happens before any database is reached.
POSTGRES_SKIP := Chidori|Replay|Snapshot|ServerWithout|LastingFaults|Thousand|Credentials|PrivateNetwork|Secrets|Orkes|EveryLeaf

# A cache that checkouts share reports one checkout's findings in another.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

.PHONY: bench build install snapshot server demo demo-chidori docs docs-check lint test test-postgres test-terraform test-tofu
.NOTPARALLEL:

# Build bin/terraform-provider-agentplane.
build:
	go build -o bin/ .

# Put the provider where terraform init and tofu init find it.
install:
	@go run ./internal/cmd/install

# Build the release archives and their checksums in dist/, unsigned.
snapshot:
	$(TOOL) goreleaser release --snapshot --clean --skip=sign

# Run Conductor with a scripted model until Ctrl-C.
server:
	@$(SERVER) -port $(PORT)

# Take examples/quickstart through apply, drift and destroy on a real server.
demo:
	@go run ./internal/cmd/demo

# Take examples/replay-gate through a pass and two caught edits on a real Chidori server.
demo-chidori:
	@go run ./internal/cmd/demo-chidori

# Time whole Terraform commands on a real server. BENCHFLAGS=-h lists the options.
bench:
	@go run ./internal/cmd/bench $(BENCHFLAGS)

# Generate docs/ from the schemas, templates/ and examples/.
docs:
	go run ./internal/cmd/docs

docs-check:
	go run ./internal/cmd/docs -check

lint:
	go vet ./...
	$(TOOL) golangci-lint run
	$(TOOL) actionlint $$(find .github/workflows examples -name '*.y*ml' -exec grep -l 'runs-on:' {} +)

# Run every check. Asking for the versions installs the programs before any test waits for them.
# All packages and both programs share one Conductor server.
test: lint docs-check
	$(TOOL) terraform version
	$(TOOL) tofu version
	$(TOOL) chidori --version
	$(SERVER) $(MAKE) --no-print-directory test-terraform test-tofu

# Repeat Conductor's tests against two nodes that share PostgreSQL, as in production. make test has looked for races.
test-postgres:
	$(SERVER) -postgres $(GO_TEST) -race=false -skip '$(POSTGRES_SKIP)' $(POSTGRES_PACKAGES) $(TESTFLAGS)

test-terraform:
	AGENTPLANE_CLI=terraform $(GO_TEST) $(PACKAGES) $(TESTFLAGS)

# Only tests named TestAcc... run a CLI, so only those are repeated.
test-tofu:
	AGENTPLANE_CLI=tofu $(GO_TEST) -run '^TestAcc' $(PACKAGES) $(TESTFLAGS)
