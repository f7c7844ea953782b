#!/bin/sh
# Installs the test tools that Cerebrum's own tests drive into the directory $1, and with $2
# "ecosystems" also those of `make test-ecosystems`. A test whose tool is missing is skipped, or fails
# under CI=true.
set -eu
tools=$1
here=$(dirname "$0")

# once NAME INPUTS COMMAND... runs a command unless it has succeeded before with the same inputs.
once() {
  stamp="$tools/$1.installed" inputs=$2
  shift 2
  [ "$(cat "$stamp" 2>/dev/null)" = "$inputs" ] && return
  if "$@"; then
    echo "$inputs" >"$stamp"
  elif [ "${CI:-}" = true ]; then
    exit 1
  else
    echo "tools: could not run: $*; the tests that need it are skipped" >&2
  fi
}

python_tools() {
  python3 -m venv "$tools/python" && "$tools/python/bin/pip" install --quiet --requirement "$1"
}

node_tools() {
  dir="$tools/node/$1"
  shift
  rm -rf "$dir" && mkdir -p "$dir" && echo '{}' >"$dir/package.json" &&
    npm install --prefix "$dir" --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error "$@"
}

conda_tools() {
  dir="$tools/$1"
  shift
  rm -rf "$dir" && micromamba create --quiet --yes --prefix "$dir" --channel conda-forge "$@"
}

maven_jars() {
  rm -rf "${tools:?}/$1" && MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
    mvn --batch-mode --quiet --file "$here/$1/pom.xml" dependency:copy-dependencies -DoutputDirectory="$tools/$1"
}

# Transcripts install these with no network. Their versions conflict, so each is fetched alone.
wheels() {
  for package in "$@"; do
    "$tools/python/bin/pip" download --quiet --dest "$tools/wheels" "$package" || return
  done
}

# go_release NAME VERSION links to a toolchain, which the go command fetches into its module cache.
go_release() {
  root=$(GOTOOLCHAIN=$2 go env GOROOT) && ln -sfn "$root" "$tools/$1"
}

forge_tools() {
  once actionlint "$tools" conda_tools actionlint --no-deps actionlint
  once temporal "$tools 1.7.0" conda_tools temporal --no-deps temporalio-cli=1.7.0
}

# Debian's Gradle is too old to test with, and Debian has no cargo-llvm-cov. That tool reads
# rustc's profiles with the LLVM tools of the same version.
forge_ecosystems() {
  llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
  once python39 "$tools" conda_tools python39 python=3.9 pytest
  once python314 "$tools" conda_tools python314 python=3.14 pytest
  once node22 "$tools 22.22.3" conda_tools node22 nodejs=22.22.3
  once deno "$tools 2.8.0" conda_tools deno deno=2.8.0
  once bun "$tools 1.3.11" conda_tools bun bun=1.3.11
  once gradle "$tools 9.3.1" conda_tools gradle --no-deps gradle=9.3.1
  once nextest "$tools 0.9.132" conda_tools nextest cargo-nextest=0.9.132
  once llvm-cov "$tools 0.8.5 $llvm" conda_tools llvm-cov cargo-llvm-cov=0.8.5 "llvm-tools=$llvm"
}

# System packages are installed only on a machine that exists for this run.
debian_tools() {
  [ "${CI:-}" = true ] && [ "$(id -u)" = 0 ] || return 0
  dpkg --status "$@" >/dev/null 2>&1 && return
  apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-unsafe-io "$@" >/dev/null
}

# group SUFFIX FORGE PACKAGE... installs from the lists whose names end in SUFFIX, from conda-forge
# with the function FORGE, and from Debian.
group() {
  suffix=$1
  "$2" &
  forge=$!
  shift 2
  debian_tools "$@" &
  debian=$!
  once "python$suffix" "$tools $(cat "$here/requirements$suffix.txt")" python_tools "$here/requirements$suffix.txt"
  while read -r name packages; do
    # shellcheck disable=SC2086 # The packages are separate words.
    once "node-$name" "$packages" node_tools "$name" $packages </dev/null
  done <"$here/node-packages$suffix.txt"
  wait "$debian"
  wait "$forge"
}

mkdir -p "$tools"
group "" forge_tools chromium rubocop shellcheck php-cli lua5.4
once codenarc "$(cat "$here/codenarc/pom.xml")" maven_jars codenarc
once java "$(cat "$here/java/pom.xml")" maven_jars java
if [ "${2:-}" = ecosystems ]; then
  group -ecosystems forge_ecosystems gcovr ruby ruby-rspec ruby-minitest ruby-simplecov rake bundler \
    php-xml php-mbstring php-pcov phpunit composer
  # The link leads nowhere once the module cache has been cleared.
  [ -x "$tools/go1.27/bin/go" ] || rm -f "$tools/go1.27.installed"
  once go1.27 1.27.3 go_release go1.27 go1.27.3
  set -- pytest==7.0.0 pytest==8.0.0 pytest-benchmark==5.3.1
  once wheels "$*" wheels "$@"
fi
