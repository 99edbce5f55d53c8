name: syncproof
description: Tell, before the merge and with no cluster, what Argo CD will make of your manifests
branding: {icon: refresh-cw, color: green}

inputs:
  paths:
    description: The files and directories to check, one a line
    default: "."
  args:
    description: More arguments for `syncproof check`, one a line, such as --apply=server
    default: ""
  sarif-file:
    description: Also write the findings as SARIF to this file
    default: ""
  binary:
    description: A syncproof to run, instead of the one that goes with this action's version
    default: ""

runs:
  using: composite
  # Inputs reach the scripts only as variables, so that none can be taken for code.
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/action/install"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/action/check"'
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.install.outputs.binary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
