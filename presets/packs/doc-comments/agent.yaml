name: doc-comments
description: Document the public interface, and correct comments that have gone stale
languages: [rust, go, python, node]
entrypoint: system.md
comments_only: true
gates:
  - {check: build, on_failure: revert}
  - {check: test, on_failure: revert}
