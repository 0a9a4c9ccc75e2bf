name: ansible
title: Ansible
markers: [ansible.cfg, galaxy.yml, site.yml, playbook.yml, tasks/main.yml, roles/*/tasks/main.yml]
checks:
  # The `min` profile is the rules that keep Ansible from loading the content at all.
  build: {needs: ansible-lint, command: ansible-lint --profile min}
  molecule:
    needs: molecule
    optional: true
    # A role keeps its scenarios in `molecule/`, and a collection in `extensions/molecule/`.
    command: >-
      found=; for dir in . extensions roles/*; do test -d "$dir/molecule" || continue; found=1;
      (cd "$dir" && molecule test --all) || exit; done; test "$found" || { echo 'there is no scenario'; exit 1; }
notes:
  review: |
    - `shell` or `command` where a module exists, or with no `creates` or `changed_when`.
    - Secrets outside the vault or without `no_log`; variables in a shell line without `quote`.
    - `ignore_errors`, `state: latest`, downloads with no checksum, files with no quoted `mode`.
    - Restarts outside handlers, `become` wider than needed, role variables with no prefix.
    - Never run a playbook against an inventory.
  tests: |
    - In `verify.yml`, gather with `stat`, `slurp`, `service_facts` or `package_facts`, then `assert`.
    - Put what the role takes for granted in `prepare.yml`. Name modules in full.
