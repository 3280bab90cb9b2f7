---
# Measures the free exclusive cores of each node with oslat and cyclictest. Running pods keep theirs.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: latency

- name: Latency
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Install rt-tests
      pinion.cluster.latency_measure:
        state: installed

    - name: Measure on cores that kubelet gives out
      block:
        - name: Take the free exclusive cores
          pinion.cluster.latency_cores:
          delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

        - name: Run oslat, and then cyclictest
          pinion.cluster.latency_measure:
      always:
        - name: Give the cores back
          pinion.cluster.latency_cores:
            state: released
          delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Save the results
      pinion.cluster.latency_report:
      delegate_to: localhost
      become: false
      register: __pinion_latency

    - name: Show the worst cases
      ansible.builtin.debug:
        msg: "{{ __pinion_latency.lines | join('\n') }}"

    - name: Compare them with latency_max_us
      pinion.cluster.stop:
        reason: "{{ __pinion_latency.fault }}"
      when: __pinion_latency.fault | length > 0
