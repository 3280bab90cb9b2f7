---
galaxy_info:
  description: Prove that each node gives pods their networks and their cores
