---
galaxy_info:
  description: Normalise and validate every variable of the inventory
