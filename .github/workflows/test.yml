name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      # make installs the other tools with micromamba.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/terraform-provider-agentplane
            ~/Library/Caches/terraform-provider-agentplane
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('internal/testenv/tools/*.go') }}
      - run: .ci/run
      - run: make demo
