---
galaxy_info:
  description: Give the cluster's lock back, and print a row for each node
