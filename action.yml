name: slowsince
description: Measure a pull request against its base, or a matrix every night, and fail on a new slowdown.
branding: {icon: trending-up, color: orange}

inputs:
  matrix:
    description: The matrix file. In it, the git ref "base" is the commit that the change started from.
    default: matrix.yaml
  history:
    description: Set it to true to compare each run with the one before, and to keep the last 60.
    default: "false"
  task:
    description: '"check" measures and runs the gate. "images" only fills the cache. "merge" joins shards and runs the gate.'
    default: check
  shard:
    description: The part of the releases to measure, such as 1/2. A later job with the task "merge" gives the verdict.
    default: ""
  name:
    description: What the caches and artifacts are called. Give each use that has another matrix a name of its own.
    default: slowsince

outputs:
  result:
    description: The run's folder, with report.html, summary.md, junit.xml and check.json.
    value: ${{ runner.temp }}/${{ inputs.name }}/result

runs:
  using: composite
  steps:
    # The runner's own Go fetches the toolchain that this needs, so the job's builds keep theirs.
    - name: Install slowsince
      shell: bash
      env:
        VERSION: ${{ github.action_ref }}
      run: |
        GOTOOLCHAIN=auto GOFLAGS='' GOWORK=off CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/slowsince-bin/" \
          -ldflags "-X github.com/slowsince/slowsince/harness/internal/cli.version=$VERSION" ./harness/cmd/slowsince
        echo "$RUNNER_TEMP/slowsince-bin" >>"$GITHUB_PATH"
        echo "SLOWSINCE_CACHE=${SLOWSINCE_CACHE:-$RUNNER_TEMP/slowsince-cache}" >>"$GITHUB_ENV"
    - name: Install QEMU and the image tools
      if: inputs.task != 'merge'
      shell: bash
      run: slowsince doctor --packages | xargs "$GITHUB_ACTION_PATH/scripts/need.sh"
    # A hosted runner is thrown away after the job. One of your own is left as you set it up.
    - name: Open KVM to the job
      if: inputs.task != 'merge' && runner.environment == 'github-hosted'
      shell: bash
      run: test ! -e /dev/kvm || sudo chmod a+rw /dev/kvm

    # A pull request can read the caches of its target branch, and no other's. So run this on pushes to that branch too.
    - id: cached
      if: inputs.task != 'merge'
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ env.SLOWSINCE_CACHE }}/images
          ${{ env.SLOWSINCE_CACHE }}/downloads
        key: ${{ inputs.name }}-images-
        restore-keys: ${{ inputs.name }}-images-
    - name: Build the images
      id: images
      if: inputs.task != 'merge'
      shell: bash
      env:
        MATRIX: ${{ inputs.matrix }}
      run: slowsince ci images -f "$MATRIX"
    # This comes before any build of the pull request's own.
    - if: inputs.task != 'merge' && steps.cached.outputs.cache-matched-key != format('{0}-images-{1}', inputs.name, steps.images.outputs.fingerprint)
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ env.SLOWSINCE_CACHE }}/images
          ${{ env.SLOWSINCE_CACHE }}/downloads
        key: ${{ inputs.name }}-images-${{ steps.images.outputs.fingerprint }}

    - if: inputs.history == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}/history
        key: ${{ inputs.name }}-history-
        restore-keys: ${{ inputs.name }}-history-
    - if: inputs.task == 'merge'
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ runner.temp }}/${{ inputs.name }}/shards
    - name: Measure and check
      id: check
      if: inputs.task != 'images' && inputs.task != 'merge'
      shell: bash
      env:
        DIR: ${{ runner.temp }}/${{ inputs.name }}
        MATRIX: ${{ inputs.matrix }}
        SHARD: ${{ inputs.shard }}
        HISTORY: ${{ inputs.history == 'true' && 'history' || '' }}
      run: slowsince ci check -f "$MATRIX" --explain --out "$DIR/result" --shard "$SHARD" --history "${HISTORY:+$DIR/history}"
    - name: Merge and check
      if: inputs.task == 'merge'
      shell: bash
      env:
        DIR: ${{ runner.temp }}/${{ inputs.name }}
        HISTORY: ${{ inputs.history == 'true' && 'history' || '' }}
      run: slowsince ci merge --out "$DIR/result" --history "${HISTORY:+$DIR/history}" "$DIR"/shards/*

    - if: ${{ !cancelled() && inputs.history == 'true' && inputs.shard == '' && inputs.task != 'images' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}/history
        key: ${{ inputs.name }}-history-${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ !cancelled() && inputs.task != 'images' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}-${{ steps.check.outputs.artifact || 'report' }}
        path: ${{ runner.temp }}/${{ inputs.name }}/result
        if-no-files-found: ignore
        overwrite: true
