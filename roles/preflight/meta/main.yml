---
galaxy_info:
  standalone: false
  description: Look at every host and at the cluster, report all problems together, and take the cluster's lock
