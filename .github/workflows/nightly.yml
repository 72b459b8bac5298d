# Runs the matrix every night on the newest releases, and reports what changed.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: tfmatrix-nightly # each night adds to the history of the night before

env:
  TFMATRIX_RUN_ID: ${{ github.run_id }} # joins the shards into one run
  SHARDS: 3 # keep the list of shards below in step
  # For each shard's store. GitHub keeps 10 GB of compressed caches, and would drop the history first.
  TFMATRIX_CACHE_LIMIT: 3GB # keep it at 9GB or less over all shards

jobs:
  lock:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install tox
      - name: Pick up new releases
        run: tox run -e lock
      - uses: actions/upload-artifact@v7
        with:
          name: lock
          path: matrix.lock
          overwrite: true

  shard:
    needs: lock
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install tox
      - uses: actions/download-artifact@v8
        with:
          name: lock
      - id: store
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/tfmatrix-store
          key: tfmatrix-store-${{ matrix.shard }}-${{ hashFiles('matrix.lock') }}
          restore-keys: tfmatrix-store-${{ matrix.shard }}-
      - name: Run this shard
        timeout-minutes: 180 # less than the job's, so that finished cells are still uploaded
        env:
          SHARD: ${{ matrix.shard }}
          TFMATRIX_CACHE: ${{ runner.temp }}/tfmatrix-store
        run: tox run -e matrix -- --shard "$SHARD/$SHARDS"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: .tfmatrix/history.db* # a killed run's last results are in history.db-wal
          include-hidden-files: true
          retention-days: 7
      - name: Prune the store
        id: prune
        if: ${{ !cancelled() && steps.store.outputs.cache-hit != 'true' }}
        env:
          TFMATRIX_CACHE: ${{ runner.temp }}/tfmatrix-store
        run: tox run -e prune
      - if: ${{ !cancelled() && steps.prune.outcome == 'success' }}
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/tfmatrix-store
          key: tfmatrix-store-${{ matrix.shard }}-${{ hashFiles('matrix.lock') }}

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: python -m pip install tox
      - uses: actions/cache/restore@v5
        with:
          path: .tfmatrix/history.db
          key: tfmatrix-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tfmatrix-history-
      - name: Say if history was lost
        run: |
          if [[ ! -f .tfmatrix/history.db ]]; then
            echo "::warning::No earlier history was found. Unless this is the first night, it was lost."
          fi
      - uses: actions/download-artifact@v8
        continue-on-error: true # the report then names the shards that are missing
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: |
          mkdir -p "$RUNNER_TEMP/shards"
          tox run -e merge -- --shards "$SHARDS" "$RUNNER_TEMP/shards"
      - name: Write the report
        id: report
        if: always()
        run: |
          tox run -e report -- --out "$RUNNER_TEMP/report"
          cat "$RUNNER_TEMP/report/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - if: always() && steps.report.outcome == 'success'
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: ${{ runner.temp }}/report
          overwrite: true
      - if: always() && steps.report.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: .tfmatrix/history.db
          key: tfmatrix-history-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always() && steps.report.outcome == 'success'
        uses: actions/upload-artifact@v7 # outlives the cache
        with:
          name: history
          path: .tfmatrix/history.db
          include-hidden-files: true
          overwrite: true
          retention-days: 30
