# Builds everything for a tag, and leaves it in a draft release. Nothing is sent to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Static, so that one build serves every Linux, Alpine included.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, platform: linux_amd64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, platform: linux_arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, platform: darwin_amd64 }
          - { runner: macos-15, target: aarch64-apple-darwin, platform: darwin_arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, platform: windows_amd64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BUILT: target/${{ matrix.target }}/release
      SUFFIX: ${{ matrix.suffix }}
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The tag names the workspace's version
        if: github.ref_type == 'tag'
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" --no-self-update && rustup default 1.95
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: pipx install maturin==1.12.6
      - name: Wheel
        run: |
          flags=(--release --target "$TARGET" --out dist)
          if [ "$RUNNER_OS" = Linux ]; then flags+=(--compatibility manylinux_2_17 musllinux_1_1); fi
          maturin build "${flags[@]}"
      - name: Archive
        run: |
          cargo build --locked --release --target "$TARGET" --package eksplain --package terraform-provider-eksplain
          .github/pack.sh "$BUILT/eksplain$SUFFIX" "$TARGET" dist
      - name: The binary finds a fault
        run: |
          status=0
          "$BUILT/eksplain$SUFFIX" check examples/outdated-policy || status=$?
          test "$status" = 1
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: dist
      - uses: actions/upload-artifact@v4
        with:
          name: provider-${{ matrix.platform }}
          path: ${{ env.BUILT }}/terraform-provider-eksplain${{ matrix.suffix }}

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist/release
      - uses: actions/download-artifact@v4
        with:
          pattern: provider-*
          path: dist/built
      - name: Checksums, and the provider's layout
        env:
          # Registries want the provider's checksums signed. Without this secret they are left unsigned.
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          (cd dist/release && sha256sum eksplain-* > SHA256SUMS)
          flags=()
          for folder in dist/built/provider-*; do
            flags+=(--binary "${folder##*-}=$(find "$folder" -type f)")
          done
          if [ -n "$GPG_PRIVATE_KEY" ]; then
            gpg --batch --import <<< "$GPG_PRIVATE_KEY"
            flags+=(--sign "$(gpg --list-secret-keys --with-colons | awk -F: '/^fpr/ { print $10; exit }')")
          fi
          env -u GPG_PRIVATE_KEY cargo xtask provider-dist "${flags[@]}"
          cp dist/provider/registry/* dist/release
          tar -czf dist/release/terraform-provider-eksplain-mirror.tar.gz -C dist/provider terraform.d
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/release/*
