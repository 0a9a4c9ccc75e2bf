name: tests
description: Add tests until line coverage reaches COVERAGE_TARGET percent
languages: [rust, go, python, node]
entrypoint: system.md
vars:
  COVERAGE_TARGET: "75"
pre_gates:
  - {check: coverage, label: Coverage before you start}
gates:
  - {check: test}
  - {check: coverage}
