name: prose
description: Edit documentation into plain prose, keeping every fact
entrypoint: system.md
