---
galaxy_info:
  standalone: false
  description: Give the cluster's lock back, and print a row for each node
