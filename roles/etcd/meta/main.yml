---
galaxy_info:
  standalone: false
  description: Run the members of an etcd that is not stacked
