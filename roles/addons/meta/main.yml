---
galaxy_info:
  standalone: false
  description: Install, change and remove the add-ons, and apply CoreDNS's settings
