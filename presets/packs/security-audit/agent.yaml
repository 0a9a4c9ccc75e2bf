name: security-audit
description: Audit for injection and for misuse of resources in parallel, with CWE ids
languages: [rust, go, python, node]
stages:
  - {name: injection, entrypoint: audit.md, mode: readonly, vars: {AREA: injection}}
  - {name: resources, entrypoint: audit.md, mode: readonly, vars: {AREA: resources}}
  - {name: confirm, entrypoint: confirm.md, depends_on: [injection, resources]}
gates:
  - {after: confirm, check: build, on_failure: revert}
  - {after: confirm, check: test, on_failure: revert}
