---
galaxy_info:
  standalone: false
  description: Label and taint the Nodes from detection and from the inventory
