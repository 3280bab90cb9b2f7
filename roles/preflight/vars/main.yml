---
__pinion_action: "{{ pinion_action | default('install') }}"
