# Written by `make generate`. Do not edit.
# Ansible finds a module by this file. The code is in pinion, and the docs are in stop.yml.
