# Takes assigned issues to pull requests. Each worker claims its own, so add as many as you like.
#
# Pull requests that are opened with the default token get no CI. So set either the variable
# SQUAD_APP_ID and the secret SQUAD_APP_KEY of a GitHub App, or the secret SQUAD_TOKEN to a
# personal token. The agent needs the secret %AGENT_KEY%.
name: Squad workers

on:
  issues:
    types: [labeled]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  work:
    if: github.event_name != 'issues' || contains(github.event.issue.labels.*.name, 'squad')
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        worker: [%WORKERS%]
    concurrency: squad-worker-${{ matrix.worker }}
    permissions:
      contents: read
    steps:
%INSTALL%
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Add the tools that the project's gates need here.
      - name: Install the agent
        run: npm install --global %AGENT_PACKAGE%
      - name: Sign in as the App
        id: app
        if: vars.SQUAD_APP_ID != ''
        uses: actions/create-github-app-token@v2
        with:
          app-id: ${{ vars.SQUAD_APP_ID }}
          private-key: ${{ secrets.SQUAD_APP_KEY }}
          permission-actions: read
          permission-checks: read
          permission-contents: write
          permission-issues: write
          permission-pull-requests: write
          permission-statuses: read
      # An App's token lasts an hour, so a worker takes one run.
      - name: Work
        env:
          GH_TOKEN: ${{ steps.app.outputs.token || secrets.SQUAD_TOKEN }}
          %AGENT_KEY%: ${{ secrets.%AGENT_KEY% }}
        run: |
          git config --global user.name Ralph
          git config --global user.email ralph@squad.invalid
          squad -C '%PROJECT%' watch --once --execute --take 1 --runtime %AGENT%
