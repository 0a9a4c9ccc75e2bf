name: node
title: Node.js
markers: [package.json]
checks:
  # A new worktree has no node_modules, unless the `setup` setting made it.
  build:
    needs: npm
    command: >-
      { test -d node_modules || test ! -f package-lock.json || npm ci; } && npm run build --if-present
  test:
    needs: npm
    command: >-
      { test -d node_modules || test ! -f package-lock.json || npm ci; } && npm run test --if-present
  coverage:
    needs: c8
    optional: true
    command: >-
      data=$(mktemp -d) && trap 'rm -rf "$data"' EXIT &&
      c8 --all --temp-directory "$data" --reports-dir "$data" --check-coverage --lines {target} npm test
notes:
  review: |
    - Promises that nobody awaits, `async` callbacks in `forEach`, streams with no error handler.
    - `||` where `0` or `""` is valid, `==`, and `sort()` on numbers.
    - Synchronous I/O while serving a request; timers and listeners that are never removed.
    - In TypeScript, `any`, `as` and `!` on data that nothing has checked.
  tests: |
    - Use the runner and module system in `package.json`. With no runner, use `node:test`, and add
      the `test` script.
    - Await every asynchronous assertion. Use fake timers, and restore each mock.
  docs: |
    - Use JSDoc on exports, with `@throws` and what a promise rejects with.
    - Give types in JavaScript only. `@ts-` and `eslint-` comments are directives.
  injection: |
    - `child_process.exec`, `eval`, `new Function`, and SQL in a template literal.
    - `innerHTML`, request objects used as database filters, merges that reach `__proto__` (CWE-1321).
  resources: |
    - `path.join` or `fetch` with input; bodies with no size limit; patterns that backtrack.
    - `Math.random` for tokens, `rejectUnauthorized: false`, a JWT decoded and not verified.
