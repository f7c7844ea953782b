#!/bin/sh
# dist.sh [VERSION] writes this platform's release archive into dist/, with its checksum.
set -eu
cd "$(dirname "$0")/.."
version=${1:-$(git describe --tags --always --dirty)}
name=cerebrum_${version#v}_$(go env GOOS)_$(go env GOARCH)

rm -rf dist
mkdir -p "dist/$name"
# Without cgo the build would succeed, and lack tree-sitter.
CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X cerebrum/internal/cli.release=$version" -o "dist/$name/" ./cmd/...
cp -R LICENSE README.md docs "dist/$name/"

cd dist
tar -czf "$name.tar.gz" "$name"
rm -r "$name"
if command -v sha256sum >/dev/null; then
  sha256sum "$name.tar.gz"
else
  shasum -a 256 "$name.tar.gz"
fi >checksums.txt
echo "dist/$name.tar.gz"
