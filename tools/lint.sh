#!/bin/sh
# Lints and type-checks the source. $1 is the directory that install.sh filled.
set -eu
tools=$1
languages=internal/lang
plugin=internal/runner/pytest/cerebrum_pytest
loop=internal/runner/js/helpers
jvm=internal/runner/jvm
golangci=2.12.2

# optional PROGRAM ARG... runs a linter that comes from the system. Under CI=true it must be there.
optional() {
  if command -v "$1" >/dev/null || [ "${CI:-}" = true ]; then
    "$@"
  else
    echo "lint: $1 is missing, and is skipped" >&2
  fi
}

dir="$tools/golangci-lint-$golangci"
# Compiling it takes minutes, so conda-forge's build is preferred.
[ -x "$dir/bin/golangci-lint" ] ||
  micromamba create --quiet --yes --prefix "$dir" --channel conda-forge --no-deps "golangci-lint=$golangci" ||
  GOBIN="$dir/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci"
# Its cache holds absolute paths. Were it shared, a finding from a clone that is gone would come back without its nolint comment.
GOLANGCI_LINT_CACHE="$PWD/bin/lint-cache" "$dir/bin/golangci-lint" run ./...

# These packages hold all the code that differs between systems. Nothing that is compiled for them is run.
for system in darwin windows; do
  GOOS=$system CGO_ENABLED=0 go vet -gcflags='all=-N -l -dwarf=false' ./internal/proc ./internal/workspace
done

"$tools/python/bin/ruff" check --no-cache --target-version py39 "$languages/python/helpers" "$languages/python/see" "$plugin" tools examples/reviewer/review.py
# mypy refuses a top-level module that has the name of one of the interpreter's own.
"$tools/python/bin/mypy" --strict --cache-dir "$tools/mypy" --explicit-package-bases "$languages/python/helpers" tools/live examples/reviewer/review.py
"$tools/python/bin/mypy" --strict --cache-dir "$tools/mypy" "$plugin" "$languages/python/see"
LINT_MODULES="$tools/node/lint" "$tools/node/lint/node_modules/.bin/eslint" --config tools/eslint.config.mjs "$loop" "$languages"/javascript/*/*.cjs internal/report/web cmd/cerebrum/browser cmd/cerebrum/clients tools
"$tools/node/lint/node_modules/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2022 internal/report/web/*.js
"$tools/node/lint/node_modules/.bin/tsc" --allowJs --checkJs --noEmit --strict --target es2022 --module nodenext --skipLibCheck \
  --typeRoots "$tools/node/lint/node_modules/@types" "$loop"/* "$languages"/javascript/*/*.cjs tools/pack/launcher.cjs
optional "$tools/actionlint/bin/actionlint"
if [ -d "$tools/codenarc" ] || [ "${CI:-}" = true ]; then
  java -XX:TieredStopAtLevel=1 -cp "$tools/codenarc/*" org.codenarc.CodeNarc -basedir=internal -includes='**/helpers/*.gradle' \
    -rulesetfiles=rulesets/basic.xml,rulesets/braces.xml,rulesets/exceptions.xml,rulesets/imports.xml,rulesets/unnecessary.xml,rulesets/unused.xml \
    -maxPriority1Violations=0 -maxPriority2Violations=0 -maxPriority3Violations=0 -failOnError=true -report=text:stdout
else
  echo "lint: CodeNarc is missing, and is skipped" >&2
fi
if [ -d "$tools/java" ] || [ "${CI:-}" = true ]; then
  java -XX:TieredStopAtLevel=1 -cp "$tools/java/*" com.puppycrawl.tools.checkstyle.Main -c tools/java/checkstyle.xml "$jvm/helpers"
  javac -J-XX:TieredStopAtLevel=1 --release 17 -proc:none -Xlint:all,-path -Werror -cp "$tools/java/*" -d bin/java "$jvm"/helpers/cerebrum/*/*.java
else
  echo "lint: Checkstyle is missing, and is skipped" >&2
fi
[ "${CI:-}" != true ] || clippy-driver --version >/dev/null || rustup component add clippy
CEREBRUM_PROBE=. optional clippy-driver --edition 2021 --crate-type lib --emit metadata --out-dir bin -D warnings internal/runner/cargo/helpers/probe.rs
optional rubocop --lint --cache false "$languages/ruby/helpers"
optional shellcheck tools/*.sh tools/live/*.sh action/*.sh "$languages"/golang/helpers/*.sh internal/runner/cargo/helpers/*.sh "$jvm"/buildtool/helpers/*.sh .ci/run
