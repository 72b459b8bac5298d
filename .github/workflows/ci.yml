name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: python:3.11-bookworm
      # .ci/run installs Debian packages, starts a Docker engine of its own and makes user namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  versions:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {environment: lowest, python: "3.11"}
          - {environment: newest, python: "3.15"}
    container:
      image: python:${{ matrix.python }}
      options: --privileged # for the sandbox's user namespaces
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: python -m pip install tox
      # Tests that need Docker, Chromium or actionlint skip here; the job above runs them.
      - run: env -u CI tox run -e ${{ matrix.environment }}
