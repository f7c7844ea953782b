# Cerebrum on itself: the code that scores, gates and picks targets, against its own unit tests.
project: cerebrum
modules:
  - name: core
    language: go
    test: go test ./internal/mutant ./internal/gate ./internal/target
    build: ""
    coverage: go test -coverpkg=./internal/mutant,./internal/gate,./internal/target -coverprofile=cover.out ./internal/mutant ./internal/gate ./internal/target
    coverage_path: cover.out
    source: [internal/mutant/score.go, internal/mutant/verdict.go, internal/gate, internal/target]
