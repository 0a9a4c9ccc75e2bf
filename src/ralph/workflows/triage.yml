# Gives each issue that is labelled `squad` to a member of the team. It runs no agent.
name: Squad triage

on:
  issues:
    types: [labeled, reopened]
  workflow_dispatch:

permissions: {}

jobs:
  triage:
    if: github.event_name != 'issues' || contains(github.event.issue.labels.*.name, 'squad')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # A round covers every issue, so one that waits stands for all that were dropped.
    concurrency: squad-triage
    permissions:
      checks: read
      contents: read
      issues: write
      pull-requests: read
      statuses: read
    steps:
%INSTALL%
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Triage
        env:
          GH_TOKEN: ${{ github.token }}
        run: squad -C '%PROJECT%' watch --once
