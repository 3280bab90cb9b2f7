---
galaxy_info:
  description: Label and taint the Nodes from detection and from the inventory
