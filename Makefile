# The pinned tools (see .ci/tools) are fetched into this cache.
export MULLION_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mullion-tools
export CGO_ENABLED = 0

PINNED := PATH="$(MULLION_TOOLS)/conda/bin:$$PATH"
BUILD := go build -trimpath -ldflags='-s -w'

TARGETS := linux-x64 linux-arm64 darwin-x64 darwin-arm64

.PHONY: run vsix dist binary types docs test test-go test-vscode test-agents soak lint tools bench

# Install the extension into VS Code, and open it.
run: vsix
	npm --prefix extension run --silent start

vsix: binary types extension/node_modules
	npm --prefix extension run --silent package

# A plain binary and a VSIX for each system.
dist: types extension/node_modules
	set -e; for target in $(TARGETS); do \
	  GOOS=$${target%-*} GOARCH=$$(echo $${target#*-} | sed s/x64/amd64/) $(BUILD) -o dist/mullion-$$target ./cmd/mullion; \
	  npm --prefix extension run --silent package -- --target $$target \
	    --binary "$(CURDIR)/dist/mullion-$$target" --out "$(CURDIR)/dist/mullion-$$target.vsix"; \
	done

binary:
	$(BUILD) -o dist/mullion ./cmd/mullion

types:
	go run ./server/api/gen

# The generated pages of the manual.
docs:
	MULLION_TEST_UPDATE=1 go test -count=1 ./cmd/mullion ./server/e2e -run ReferenceIsCurrent

extension/node_modules: extension/package-lock.json
	npm --prefix extension ci --no-audit --no-fund
	@touch $@

tools:
	.ci/fetch-tools conda npm
	go mod download

test: test-go test-vscode

# The race detector needs cgo. The product does not.
test-go: tools
	MULLION_TEST_RACE=1 .ci/isolate go test -race -count=1 -parallel 4 -timeout 40m ./...

test-vscode: tools vsix
	.ci/isolate npm --prefix extension test

# The shared table of agent tests, on the five CLIs that `make test` leaves out too.
test-agents: tools
	.ci/fetch-tools more-agents
	.ci/isolate go test -tags moreagents -count=1 -timeout 60m ./server/e2e -run 'TestGeminiCLI|TestOpenCode|TestCopilotCLI|TestKimiCode|TestGrokBuild'

# Endless input under a memory cap. Then 32 panes for 20 minutes, with servers killed and windows reconnecting.
soak: tools
	.ci/isolate go test -tags soak -count=1 -timeout 0 -v ./server/e2e -run 'MemoryCap|TestSoak'

lint: tools types extension/node_modules
	$(PINNED) golangci-lint run --build-tags moreagents,record,soak
	$(PINNED) shellcheck .ci/run .ci/isolate .ci/fetch-tools
	GOOS=darwin go vet ./...
	$(PINNED) npm --prefix extension run --silent lint
	$(PINNED) npm --prefix extension run --silent check

bench: tools
	.ci/isolate go run ./cmd/bench $(ARGS)
