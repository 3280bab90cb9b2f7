---
galaxy_info:
  standalone: false
  description: Label each node's engine and run Multus, taking over from Kubespray's or upstream's
