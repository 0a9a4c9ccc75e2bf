name: starter
description: Say in one line what this pack does
entrypoint: system.md

# Defaults for `--var`.
vars:
  SCOPE: the whole project

# Commands that must pass after it edits. A failure goes back to the agent.
# gates:
#   - {command: make test, on_failure: revert}
