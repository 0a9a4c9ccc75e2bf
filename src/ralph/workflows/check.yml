# Checks the team's files, and shows in the job's summary what a pull request changes in them.
name: Squad check

on:
  pull_request:

permissions: {}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
%INSTALL%
      # The merge commit and its parents, of which the first is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Show what the team learned
        run: squad -C '%PROJECT%' diff --markdown HEAD~1 >> "$GITHUB_STEP_SUMMARY"
      - name: Check the team's files
        run: squad -C '%PROJECT%' check
