name: A stand-in for actions/upload-artifact
description: Copies the folder into $ARTIFACTS.
inputs:
  name: { description: The artifact's name. }
  path: { description: The folder. }
  retention-days: { description: Ignored. }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: cp --recursive "$FOLDER" "$ARTIFACTS/$GITHUB_RUN_ID-$NAME"
