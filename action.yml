name: tfmatrix check
description: Check that Terraform and OpenTofu modules work on the versions that they declare.

inputs:
  path:
    description: The folder to check, with every module and example in it.
    default: .
  arguments:
    description: Flags of `tfmatrix check`, separated by white space.
    default: --quick

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - id: install
      name: Install tfmatrix
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tfmatrix-venv"
        "$RUNNER_TEMP/tfmatrix-venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "week=$(date +%G-%V)" >> "$GITHUB_OUTPUT"
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/tfmatrix-store
        key: tfmatrix-check-store-${{ steps.install.outputs.week }}
        restore-keys: tfmatrix-check-store-
    - uses: actions/cache@v5
      with:
        path: |
          ${{ runner.temp }}/tfmatrix-state/tfmatrix/*/*/.tfmatrix/history.db
          .tfmatrix/history.db
        key: tfmatrix-check-results-${{ github.sha }}
        restore-keys: tfmatrix-check-results-
    - name: Check
      shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        ARGUMENTS: ${{ inputs.arguments }}
        TFMATRIX_CACHE: ${{ runner.temp }}/tfmatrix-store
        TFMATRIX_CACHE_LIMIT: 6GB
        XDG_STATE_HOME: ${{ runner.temp }}/tfmatrix-state
      run: |
        read -r -a flags <<< "${ARGUMENTS//$'\n'/ }"
        "$RUNNER_TEMP/tfmatrix-venv/bin/tfmatrix" check --markdown "$GITHUB_STEP_SUMMARY" "${flags[@]}" -- "$FOLDER"
