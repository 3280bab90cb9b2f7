---
galaxy_info:
  standalone: false
  description: Ask before a step that cannot be taken back
