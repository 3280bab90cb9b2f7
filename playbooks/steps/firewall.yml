---
# These plays have hosts only where firewalld or ufw is on.
- name: Firewalls
  hosts: "{{ lookup('pinion.cluster.hosts', 'firewall_hosts') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Open the cluster's ports
      pinion.cluster.firewall:
        peers: "{{ lookup('pinion.cluster.plan', 'firewall_peers') }}"

# Delegation reaches the hosts outside --limit. One that is down catches up at its next cluster.yml.
- name: Firewalls of the other hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'firewall_messengers') }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Let the new hosts in
      pinion.cluster.firewall:
        peers: "{{ lookup('pinion.cluster.plan', 'firewall_peers') }}"
        peers_only: true
      delegate_to: "{{ item }}"
      loop: "{{ lookup('pinion.cluster.plan', 'firewall_updates') }}"
      ignore_unreachable: true
