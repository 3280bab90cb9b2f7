---
- name: Ask the operator
  when: not lookup('pinion.cluster.plan', 'confirmed')
  run_once: true  # noqa: run-once[task]
  block:
    - name: Ask for a yes
      ansible.builtin.pause:
        prompt: >-
          This will {{ lookup('pinion.cluster.plan', 'action') }}
          {{ lookup('pinion.cluster.plan', 'hosts') | join(', ') }}.
          {{ lookup('pinion.cluster.plan', 'loses') }}. Type yes to go on
      register: __pinion_answer

    - name: Stop without a yes
      when: __pinion_answer.user_input | default('') | trim | lower != 'yes'
      block:
        - name: Give the cluster's lock back
          ansible.builtin.import_role:
            name: pinion.cluster.summary
            tasks_from: unlock
          when: lookup('pinion.cluster.plan', 'locks')

        - name: Say that nothing was changed
          pinion.cluster.stop:
            reason: Nothing was changed. Type yes at the prompt, or give -e skip_confirmation=true (for reset.yml also -e reset_confirmation=yes).
