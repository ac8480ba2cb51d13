name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, platform: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, platform: linux-arm64 }
          - { runner: macos-latest, target: x86_64-apple-darwin, platform: darwin-x86_64 }
          - { runner: macos-latest, target: aarch64-apple-darwin, platform: darwin-arm64 }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, platform: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC=musl-gcc" >> "$GITHUB_ENV"
      - run: |
          rustup toolchain install 1.95 --profile minimal --target "$TARGET"
          cargo +1.95 build --release --locked --target "$TARGET"
          mkdir -p "binaries/$PLATFORM"
          cp "target/$TARGET/release/queuelint$SUFFIX" "binaries/$PLATFORM/"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: binaries/${{ matrix.platform }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - run: |
          mkdir dist
          chmod +x binaries/*/*
          for folder in binaries/*; do
            tar -czf "dist/queuelint-${folder##*/}.tar.gz" -C "$folder" . -C "$PWD" LICENSE
          done
          packaging/composer/build dist binaries
          (cd dist && sha256sum -- *.tar.gz > SHA256SUMS)
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
