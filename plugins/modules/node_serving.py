# Written by `make generate`. Do not edit.
# Ansible finds a module by this file. The code is in pinion-cluster, and the docs are in node_serving.yml.
