name: quality
description: Review, audit, test and document a project, with its build and tests between the stages
languages: [rust, go, python, node]
stages:
  # No agent: a project that is already broken stops here, before any model is called.
  - {name: baseline}
  - {name: review, agent: review, depends_on: [baseline]}
  - {name: security, agent: security-audit, depends_on: [review]}
  - {name: tests, agent: tests, depends_on: [security]}
  - {name: docs, agent: doc-comments, depends_on: [tests]}
gates:
  - {after: baseline, check: build}
  - {after: baseline, check: test}
