---
galaxy_info:
  description: Copy the administrator's kubeconfig to the controller, with kubeconfig_localhost
