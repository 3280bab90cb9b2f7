---
galaxy_info:
  standalone: false
  description: Normalise and validate every variable of the inventory
