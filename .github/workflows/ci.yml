# Runs the default tests on each platform. For a tag such as v1.2.0, it also builds the packages and
# attaches them to a draft release. It publishes to no registry.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      # The tests clear the environment, and then find rustfmt through the default toolchain.
      - run: rustup default "$RUSTUP_TOOLCHAIN"
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast

      - name: Build the packages, and run the example with the wheel's binary
        if: github.ref_type == 'tag'
        run: |
          install/package --out packages
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index packages/*.whl
          export TAMA=$RUNNER_TEMP/venv/bin/tama
          if [ "$("$TAMA" --version)" != "tama ${GITHUB_REF_NAME#v}" ]; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml" >&2
            exit 1
          fi
          examples/two-sessions.sh
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: packages

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: artifacts
      # Each platform's job made the same npm launcher package, and one copy is kept.
      - run: |
          mkdir packages
          for folder in artifacts/*; do cp "$folder"/* packages; done
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "tama ${GITHUB_REF_NAME#v}" packages/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
