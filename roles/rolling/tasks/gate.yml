---
- name: Ask the operator
  ansible.builtin.pause:
    prompt: "Press Enter to {{ __pinion_next }} {{ ansible_play_batch | join(', ') }}"
  when: __pinion_gate.confirm

- name: Pause
  ansible.builtin.pause:
    seconds: "{{ __pinion_gate.seconds }}"
  when: __pinion_gate.seconds > 0

- name: Run the operator's hooks
  ansible.builtin.include_tasks: "{{ __pinion_hook }}"
  loop: "{{ __pinion_gate.hooks }}"
  loop_control:
    loop_var: __pinion_hook
