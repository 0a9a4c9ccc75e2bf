name: molecule
description: Write and repair the Molecule scenarios of Ansible roles
languages: [ansible]
entrypoint: system.md
gates:
  - {check: build}
  - {check: molecule}
