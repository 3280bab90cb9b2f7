---
galaxy_info:
  standalone: false
  description: Install the engine and kubelet, isolate CPUs and install pinning, on each host
