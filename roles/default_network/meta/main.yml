---
galaxy_info:
  standalone: false
  description: Install flannel or the operator's own manifests, except on an adopted cluster
