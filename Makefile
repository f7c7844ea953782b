# `make test` installs what the tests need into .tools/, and runs them.

TOOLS := $(CURDIR)/.tools

.PHONY: build dist test test-live lint tools

build:
	go build -o bin/cerebrum ./cmd/cerebrum

dist:
	sh tools/dist.sh $(VERSION)

# The tools download while the packages compile.
test:
	$(MAKE) --no-print-directory -j2 tools build
	go test -timeout 14m -parallel 4 ./...
	CGO_ENABLED=0 go test ./internal/syntax ./internal/operator/builtin

# This downloads a model, and is no part of CI.
test-live: tools
	sh tools/live/serve.sh "$(TOOLS)" go test -count=1 -timeout 4h -v -run TestLive ./cmd/cerebrum

lint: tools
	sh tools/lint.sh "$(TOOLS)"

tools:
	sh tools/install.sh "$(TOOLS)"
