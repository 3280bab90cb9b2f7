---
# Pods ask for these cores as pinion.io/exclusive-cores. `pinion cpu plan` previews the pools.
cpu_isolation_enabled: true
cpu_isolation_exclusive_cores: 4

# By default Pinion adds kernel arguments, and reboots a new host before it joins. cpuset needs neither, and isolates less.
# cpu_isolation_method: cpuset

# cpu_isolation_hugepages: {1G: 8}

# sriov-ports.yml lists the ports that can have virtual functions.
# sriov_pools:
#   - {name: fronthaul, interfaces: [ens1f0], vfs: 4, driver: vfio-pci}
