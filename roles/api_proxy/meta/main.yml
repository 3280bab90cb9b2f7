---
galaxy_info:
  standalone: false
  description: Make the other nodes' local proxies follow a change of control planes
