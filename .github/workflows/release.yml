name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  # tree-sitter is C, so each platform builds its own archive.
  archive:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - shell: bash
        env:
          # Otherwise the program would need a macOS as new as the runner's.
          MACOSX_DEPLOYMENT_TARGET: "13.0"
        run: sh tools/dist.sh "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.tar.gz
            dist/*.whl
            dist/*.tgz
  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz *.whl *.tgz >checksums.txt
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.whl ./*.tgz checksums.txt
