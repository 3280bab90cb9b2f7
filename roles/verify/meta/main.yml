---
galaxy_info:
  standalone: false
  description: Prove that each node gives pods their networks and their cores
