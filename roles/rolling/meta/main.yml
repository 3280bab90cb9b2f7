---
galaxy_info:
  standalone: false
  description: Cordon, drain, change, verify and uncordon a batch of nodes
