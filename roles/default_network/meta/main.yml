---
galaxy_info:
  standalone: false
  description: Install the default network or the operator's own manifests, except on an adopted cluster
