# A version tag publishes a release. A run by hand leaves the same archives as artifacts, and publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    permissions:
      contents: read
    env:
      NAME: keepsake-${{ matrix.target }}
      RUSTUP_TOOLCHAIN: 1.95-${{ matrix.target }}
      CARGO_INCREMENTAL: 0
      # Otherwise the binary needs the Visual C++ redistributable.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo test --workspace --locked --no-fail-fast
      - run: cargo build --release --locked
      - name: Remember and retrieve, with UTF-8 on standard input and in paths
        run: |
          keepsake=$PWD/target/release/keepsake
          export KEEPSAKE_HOME="$RUNNER_TEMP/thé home"
          mkdir "$RUNNER_TEMP/thé project"
          cd "$RUNNER_TEMP/thé project"
          echo "The café's 缓存 listens on port 8443" | "$keepsake" remember -
          echo "缓存" | "$keepsake" retrieve - | tee reply
          grep -F "The café's 缓存 listens on port 8443" reply
      - name: Pack
        run: |
          mkdir "$NAME" dist
          cp LICENSE-APACHE LICENSE-MIT README.md "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/keepsake.exe "$NAME"
            7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/keepsake "$NAME"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.NAME }}
          path: dist/*
          if-no-files-found: error

  # The only job that can write, so it runs none of the project's or its dependencies' code.
  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum keepsake-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" keepsake-* SHA256SUMS --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
