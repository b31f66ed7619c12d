# This file is yours to edit. Steering rests on run-name, the jobs' names and the concurrency groups:
# run `flightsteer doctor` after a change.
name: Flightsteer

# A running stage finds later runs for its item by this title. Keep the quotes.
run-name: "${{ github.repository }}#${{ github.event.issue.number || github.event.pull_request.number }}${{ github.event_name == 'issue_comment' && format(' comment:{0}', github.event.comment.id) || '' }}"

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited, labeled]
  issues:
    types: [opened, edited, labeled]
  issue_comment:
    types: [created]
  # These two start no stage. A command typed there gets a reply that says where it belongs.
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  route:
    name: Route
    # Spares a runner for a comment that holds no command, and for an edit that leaves a pull request's base alone.
    if: >-
      !(github.event.comment || github.event.review)
      && (github.event.action != 'edited' || github.event.issue || github.event.changes.base)
      || github.event.sender.type != 'Bot' && contains(github.event.comment.body || github.event.review.body, '/fs-')
    runs-on: ubuntu-latest
    timeout-minutes: 70 # seconds as a rule, but it waits out a spent rate limit
    permissions:
      contents: read
      issues: write # to react and reply
      pull-requests: write # to react and reply
    outputs:
      reading: ${{ steps.route.outputs.reading }}
      writing: ${{ steps.route.outputs.writing }}
    steps:
      - name: Take Flightsteer from the default branch
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 1
          persist-credentials: false
          sparse-checkout: |
            .github/flightsteer
            .flightsteer
      - name: Authorize the event and choose stages
        id: route
        if: hashFiles('.github/flightsteer/action.yml') != ''
        uses: ./.github/flightsteer
        with:
          command: route
          token: ${{ github.token }}
      - name: Say that Flightsteer is not installed yet
        if: hashFiles('.github/flightsteer/action.yml') == ''
        run: echo "::notice::Flightsteer starts once .github/flightsteer is on the default branch."

  # Stages that publish a review or a comment. They cannot push.
  reading:
    name: Stage ${{ matrix.stage }}
    needs: route
    if: needs.route.outputs.reading && needs.route.outputs.reading != '[]'
    strategy:
      fail-fast: false
      matrix:
        stage: ${{ fromJSON(needs.route.outputs.reading || '[]') }}
    concurrency:
      group: flightsteer-${{ matrix.stage }}-${{ github.event.issue.number || github.event.pull_request.number }}
      cancel-in-progress: false
    # To hide the model key from other jobs, keep it in an environment and name that in this variable.
    environment: ${{ vars.FLIGHTSTEER_ENVIRONMENT }}
    runs-on: ubuntu-latest
    timeout-minutes: 180 # the stage's own timeout comes first
    permissions:
      actions: read # to see later runs
      contents: read
      issues: write # to comment and label
      pull-requests: write # to review
      statuses: write # to mark the head that was read
    steps:
      - name: Take Flightsteer from the default branch
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 1
          persist-credentials: false
          sparse-checkout: |
            .github/flightsteer
            .flightsteer
      - name: Run the stage
        id: stage
        uses: ./.github/flightsteer
        with:
          command: run
          stage: ${{ matrix.stage }}
          token: ${{ github.token }}
        env:
          # One key is enough: the one that your runtime uses.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # Optional: publish results as a GitHub App.
          FLIGHTSTEER_APP_ID: ${{ secrets.FLIGHTSTEER_APP_ID }}
          FLIGHTSTEER_APP_PRIVATE_KEY: ${{ secrets.FLIGHTSTEER_APP_PRIVATE_KEY }}
      - name: Keep the transcript and the result
        if: always() && steps.stage.outputs.artifact
        continue-on-error: true # the result is published by now; Enterprise Server refuses this action
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flightsteer-${{ matrix.stage }}-${{ github.run_attempt }}
          path: ${{ steps.stage.outputs.artifact }}
          retention-days: 14

  # Stages that commit.
  writing:
    name: Stage ${{ matrix.stage }}
    needs: route
    if: needs.route.outputs.writing && needs.route.outputs.writing != '[]'
    strategy:
      fail-fast: false
      matrix:
        stage: ${{ fromJSON(needs.route.outputs.writing || '[]') }}
    concurrency:
      group: flightsteer-${{ matrix.stage }}-${{ github.event.issue.number || github.event.pull_request.number }}
      cancel-in-progress: false
    # To hide the model key from other jobs, keep it in an environment and name that in this variable.
    environment: ${{ vars.FLIGHTSTEER_ENVIRONMENT }}
    runs-on: ubuntu-latest
    timeout-minutes: 180 # the stage's own timeout comes first
    permissions:
      actions: read # to see later runs
      contents: write # to push
      issues: write # to comment and label
      pull-requests: write # to review
      statuses: write # to mark the head that was read
    steps:
      - name: Take Flightsteer from the default branch
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 1
          persist-credentials: false
          sparse-checkout: |
            .github/flightsteer
            .flightsteer
      - name: Run the stage
        id: stage
        uses: ./.github/flightsteer
        with:
          command: run
          stage: ${{ matrix.stage }}
          token: ${{ github.token }}
        env:
          # One key is enough: the one that your runtime uses.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # Optional: publish results as a GitHub App.
          FLIGHTSTEER_APP_ID: ${{ secrets.FLIGHTSTEER_APP_ID }}
          FLIGHTSTEER_APP_PRIVATE_KEY: ${{ secrets.FLIGHTSTEER_APP_PRIVATE_KEY }}
      - name: Keep the transcript and the result
        if: always() && steps.stage.outputs.artifact
        continue-on-error: true # the result is published by now; Enterprise Server refuses this action
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flightsteer-${{ matrix.stage }}-${{ github.run_attempt }}
          path: ${{ steps.stage.outputs.artifact }}
          retention-days: 14
