#!/bin/sh
# dist.sh [VERSION] writes this platform's release archives into dist/, with their checksums.
set -eu
cd "$(dirname "$0")/.."
version=${1:-$(git describe --tags --always --dirty)}

rm -rf dist
for program in cerebrum cerebrum-fleet; do
  name=${program}_${version#v}_$(go env GOOS)_$(go env GOARCH)
  mkdir -p "dist/$name"
  # Without cgo the build would succeed, and lack tree-sitter.
  CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X cerebrum/internal/cli.release=$version" -o "dist/$name/" "./cmd/$program"
  cp -R LICENSE README.md docs "dist/$name/"
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
  echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then
  sha256sum -- *.tar.gz
else
  shasum -a 256 -- *.tar.gz
fi >checksums.txt
