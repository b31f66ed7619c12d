name: A stand-in for actions/checkout
description: Waits until the simulated GitHub starts this job, then makes a sparse checkout from it.
inputs:
  ref: { description: The branch. }
  persist-credentials: { description: Ignored. The token is never stored. }
  sparse-checkout: { description: The folders. }
runs:
  using: composite
  steps:
    - name: Wait and clone
      shell: bash
      env:
        REF: ${{ inputs.ref }}
        FOLDERS: ${{ inputs.sparse-checkout }}
        TOKEN: ${{ github.token }}
      run: |
        until [[ -e $STARTED_JOBS/$GITHUB_JOB ]]; do [[ -d $STARTED_JOBS ]] || exit 1; sleep 0.1; done
        cat "$STARTED_JOBS/$GITHUB_JOB" >>"$GITHUB_ENV"
        git -c "http.extraHeader=Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap 0)" \
          clone --quiet --branch "$REF" --depth 1 --no-checkout "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
        git sparse-checkout set --cone --stdin <<<"$FOLDERS"
        git checkout --quiet
