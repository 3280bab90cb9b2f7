---
galaxy_info:
  description: Cordon, drain, change, verify and uncordon a batch of nodes
