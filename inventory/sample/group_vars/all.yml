---
# Root, or a user with sudo. If sudo asks for a password, pass --ask-become-pass.
# ansible_user: admin

# With no internet, name your mirror and registry.
# files_repo: http://mirror.example.com:8080
# registry_host: registry.example.com:5000

# https_proxy: http://proxy.example.com:3128
