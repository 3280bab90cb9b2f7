---
# Lists each host's ports that have SR-IOV, and prints variables to start from. It changes nothing.
- name: Settings
  ansible.builtin.import_playbook: steps/settings.yml

- name: Ports
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Read the ports
      pinion.cluster.sriov_ports:
      register: __pinion_ports

    - name: Show them
      ansible.builtin.debug:
        msg: "{{ __pinion_ports.report }}"
