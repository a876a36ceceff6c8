# Untested: actionlint accepts this file, but it has never run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, which the tests also make for themselves
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: brew bundle --file packaging/Brewfile
      - name: Build
        run: |
          cmake -B build -G Ninja
          cmake --build build
      - name: Unit tests
        run: build/galley_unit_tests
      - name: End-to-end tests that need no Linux tool
        working-directory: tests
        run: |
          npm ci --no-audit --no-fund --ignore-scripts
          node --test --test-reporter=spec e2e/*/{config,context,model,model-apis,protocol}.test.js
