#!/bin/sh
# dist.sh [VERSION] writes this platform's release into dist/: archives, a wheel and npm packages, with their checksums.
set -eu
cd "$(dirname "$0")/.."
version=${1:-$(git describe --tags --always --dirty)}
zig=0.17.1

# Without cgo the build would succeed, and lack tree-sitter.
export CGO_ENABLED=1
link=
compiler=$(go env CC)
if [ "$(go env GOOS)" = linux ]; then
  # A static program with musl in it runs whatever C library the system has. Zig's compiler brings musl along.
  home="$(go run ./tools/where)/zig-$zig"
  [ -x "$home/ziglang/zig" ] || python3 -m pip install --quiet --target "$home" "ziglang==$zig"
  compiler="'$home/ziglang/zig' cc -target $(uname -m)-linux-musl"
  link="-linkmode external -extldflags -static"
fi

rm -rf dist
for program in cerebrum cerebrum-fleet; do
  name=${program}_${version#v}_$(go env GOOS)_$(go env GOARCH)
  mkdir -p "dist/$name"
  CC=$compiler go build -trimpath -tags netgo,osusergo -ldflags "-s -w $link -X cerebrum/internal/cli.release=$version" -o "dist/$name/" "./cmd/$program"
  if [ "$program" = cerebrum ]; then
    go run ./tools/pack -version "$version" -o dist "dist/$name/cerebrum$(go env GOEXE)"
  fi
  cp -R LICENSE README.md docs "dist/$name/"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
  echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then
  sha256sum -- *.tar.gz *.whl *.tgz
else
  shasum -a 256 -- *.tar.gz *.whl *.tgz
fi >checksums.txt
