---
galaxy_info:
  description: Ask before a step that cannot be taken back
