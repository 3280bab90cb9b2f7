---
galaxy_info:
  standalone: false
  description: Copy the administrator's kubeconfig to the controller, with kubeconfig_localhost
