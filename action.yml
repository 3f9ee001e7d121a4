name: skillwatch
description: Fails a pull request that makes your Claude Code skills fire less reliably, and says why in a comment.
inputs:
  anthropic-api-key:
    description: Without it, as on a pull request from a fork, the skills are only checked.
    required: false
  model:
    description: The model to measure.
    default: haiku
  max-cost:
    description: The most that one run may spend, in US dollars.
    default: '2'
  working-directory:
    description: The project's folder in the repository.
    default: .
  github-token:
    description: For the comment. It needs the permission "pull-requests" to write.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 24
        package-manager-cache: false
    - name: Install bubblewrap
      if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update && sudo apt-get install --yes bubblewrap
        # On Ubuntu 24.04, AppArmor denies the user namespaces that bubblewrap needs.
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    - name: Build skillwatch
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/prepare.mjs"
    - uses: actions/cache/restore@v6
      with:
        path: ${{ inputs.working-directory }}/.skillwatch
        key: skillwatch-${{ inputs.working-directory }}-${{ inputs.model }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: skillwatch-${{ inputs.working-directory }}-${{ inputs.model }}-
    - name: Measure
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        MODEL: ${{ inputs.model }}
        MAX_COST: ${{ inputs.max-cost }}
      run: |
        skillwatch() { node "$GITHUB_ACTION_PATH/dist/cli.js" "$@" --model "$MODEL"; }
        skillwatch check
        [ -n "$ANTHROPIC_API_KEY" ] || exit 0
        if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
          out="$RUNNER_TEMP/skillwatch"
          skillwatch compare --against "origin/$GITHUB_BASE_REF...HEAD" --changed --retest --max-cost "$MAX_COST" \
            --junit "$out/junit.xml" --markdown "$out/summary.md" --html "$out/report.html"
        else
          # This stores shots for later pull requests, so a failing case is no error.
          skillwatch run --max-cost "$MAX_COST" || [ $? -eq 1 ]
        fi
    - name: Comment
      if: ${{ !cancelled() && github.event_name == 'pull_request' && inputs.anthropic-api-key != '' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: node "$GITHUB_ACTION_PATH/scripts/comment.mjs" "$RUNNER_TEMP/skillwatch/summary.md"
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && github.event_name == 'pull_request' }}
      with:
        name: skillwatch
        path: ${{ runner.temp }}/skillwatch
        if-no-files-found: ignore
    # Saved after a failure too, since those shots were paid for.
    - uses: actions/cache/save@v6
      if: ${{ always() && inputs.anthropic-api-key != '' }}
      with:
        path: ${{ inputs.working-directory }}/.skillwatch
        key: skillwatch-${{ inputs.working-directory }}-${{ inputs.model }}-${{ github.run_id }}-${{ github.run_attempt }}
