name: queuelint
description: Finds the Laravel queue settings that lose, duplicate and strand jobs.
branding:
  icon: layers
  color: red

inputs:
  path:
    description: An app, or a folder of apps.
    default: .
  format:
    description: github for annotations, or pretty, concise, json, sarif, gitlab or html.
    default: github
  output:
    description: A file to write the report to.
    default: ""
  fail-on:
    description: error, warning, advice or never. If empty, queuelint.toml decides, or else warning.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: echo "hash=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/queuelint
        key: queuelint-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/queuelint" --target-dir "$RUNNER_TEMP/queuelint-build"
    # Saved now, because a job that the findings fail would not save it at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/queuelint
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        APP: ${{ inputs.path }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        "$RUNNER_TEMP/queuelint/bin/queuelint" check --format "$FORMAT" ${OUTPUT:+--output "$OUTPUT"} ${FAIL_ON:+--fail-on "$FAIL_ON"} -- "$APP"
