---
# Pods ask for these cores as pinion.io/exclusive-cores. `pinion cpu plan` previews the pools.
cpu_isolation_enabled: true
cpu_isolation_exclusive_cores: 4
# cpu_isolation_hugepages: {1G: 8}
