name: specproof
description: Checks a pull request for new failures, for removed, skipped and weakened tests, and for tests that show nothing.

inputs:
  base:
    description: The branch or commit to compare with.
    default: ${{ github.base_ref || github.event.merge_group.base_sha || github.event.repository.default_branch }}
  test:
    description: The test command, where the one that is configured or detected will not do.
    default: ""
  setup:
    description: The command that installs dependencies in a copy of the project, likewise.
    default: ""
  label:
    description: The label by which a person accepts the changed tests. After a push it must be set again.
    default: tests-reviewed
  strength:
    description: Seconds to spend on mutants of the changed lines. Empty for none.
    default: ""
  working-directory:
    description: The project's folder.
    default: .

runs:
  using: composite
  steps:
    # In an environment of its own, so that the project's stays as its own steps left it.
    - name: Install specproof
      shell: bash
      run: |
        for python in python3 /usr/bin/python3; do
          if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then break; fi
        done
        "$python" -m venv "$RUNNER_TEMP/specproof"
        "$RUNNER_TEMP/specproof/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SPECPROOF_BASE: ${{ inputs.base }}
        SPECPROOF_TEST: ${{ inputs.test }}
        SPECPROOF_SETUP: ${{ inputs.setup }}
        SPECPROOF_STRENGTH: ${{ inputs.strength }}
        SPECPROOF_REVIEWED: ${{ github.event.action == 'labeled' && github.event.label.name == inputs.label }}
      run: |
        options=(--ci "--base=$SPECPROOF_BASE" "--test=$SPECPROOF_TEST" "--setup=$SPECPROOF_SETUP")
        if [ -n "$SPECPROOF_STRENGTH" ]; then options+=("--strength=$SPECPROOF_STRENGTH"); fi
        if [ "$SPECPROOF_REVIEWED" = true ]; then options+=(--reviewed); fi
        "$RUNNER_TEMP/specproof/bin/specproof" check "${options[@]}"
