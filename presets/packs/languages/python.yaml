name: python
title: Python
markers: [pyproject.toml, setup.py, setup.cfg]
sources: "**/*.py"
checks:
  # These leave no bytecode or cache behind. pytest exits 5 when there are no tests yet.
  build:
    needs: python3
    command: >-
      git ls-files -coz --exclude-standard '*.py' | xargs -0 python3 -c
      'import ast, os, sys; [ast.parse(open(p, "rb").read(), p) for p in sys.argv[1:] if os.path.exists(p)]'
  test:
    needs: pytest
    command: PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=.:src pytest -q -p no:cacheprovider || test $? = 5
  coverage:
    needs: coverage
    optional: true
    command: >-
      export COVERAGE_FILE=$(mktemp) PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=.:src &&
      trap 'rm -f "$COVERAGE_FILE"' EXIT &&
      coverage run --source=".$(test -d src && echo ,src)" -m pytest -q -p no:cacheprovider &&
      coverage report -m --omit='tests/*,*/test_*,test_*' --fail-under={target}
notes:
  review: |
    - Mutable default arguments, closures over a loop variable, a list changed while it is iterated.
    - A bare `except`, or a new exception raised without `from`.
    - Files and locks outside `with`; `open` with no encoding; times with no zone.
    - A truth test that mistakes `0` or `""` for `None`; coroutines that block or are never awaited.
  tests: |
    - Use pytest: `parametrize`, `tmp_path`, `monkeypatch`, and `raises` with `match`.
    - Patch a name where it is looked up, not where it is defined.
  docs: |
    - Follow PEP 257 and the project's own style of sections. With none, use Google's.
    - Do not repeat type hints. Name the exceptions that a caller should expect.
    - `# type:`, `# noqa` and `# pragma` comments are directives.
  injection: |
    - `shell=True`, `os.system`, `eval`, `exec`, and SQL in an f-string.
    - `pickle` or `yaml.load` on input; Jinja without autoescape; `Markup` and `mark_safe`.
  resources: |
    - `os.path.join` with input, `tarfile.extractall` with no filter, `tempfile.mktemp`.
    - Requests with no `timeout` or with `verify=False`; patterns that backtrack.
    - `random` for tokens, `assert` as an access check, `debug=True`.
