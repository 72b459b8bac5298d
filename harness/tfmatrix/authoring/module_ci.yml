# Checks each pull request on the declared floors and the newest releases, and every series once a week.
#
# Say where tfmatrix is installed from: set the repository variable TFMATRIX_INSTALL to anything that
# pip installs (a git URL, a wheel), or list it in requirements-tfmatrix.txt.
name: tfmatrix check

on:
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tfmatrix-check-${{ github.ref }}
  cancel-in-progress: true

env:
  TFMATRIX_INSTALL: ${{ vars.TFMATRIX_INSTALL || '--requirement=requirements-tfmatrix.txt' }}
  TFMATRIX_CACHE_LIMIT: 6GB

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Check where tfmatrix comes from
        run: |
          if [[ "$TFMATRIX_INSTALL" == --requirement=* && ! -s "${TFMATRIX_INSTALL#*=}" ]]; then
            echo "::error::Set the repository variable TFMATRIX_INSTALL, or add requirements-tfmatrix.txt."
            exit 1
          fi
      - name: Install
        id: install
        run: |
          python -m pip install "$TFMATRIX_INSTALL"
          echo "week=$(date +%G-%V)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/tfmatrix-store
          key: tfmatrix-check-store-${{ steps.install.outputs.week }}
          restore-keys: tfmatrix-check-store-
      - uses: actions/cache@v5
        with:
          path: .tfmatrix/history.db
          key: tfmatrix-check-results-${{ github.sha }}
          restore-keys: tfmatrix-check-results-
      - name: Check
        env:
          BREADTH: ${{ github.event_name == 'pull_request' && '--quick' || '--full' }}
          TFMATRIX_CACHE: ${{ runner.temp }}/tfmatrix-store
        run: tfmatrix check "$BREADTH" --markdown "$GITHUB_STEP_SUMMARY"
