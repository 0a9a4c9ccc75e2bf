name: review
description: Find real defects in the code and fix those that are safe to fix
languages: [rust, go, python, node, ansible]
entrypoint: system.md
gates:
  - {check: build, on_failure: revert}
  - {check: test, on_failure: revert}
