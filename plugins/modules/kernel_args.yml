---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Writes a GRUB drop-in on Debian and Ubuntu, and edits the BLS entries on the RHEL family. Other arguments and their order stay.
    - Reads the boot entry back, and fails if the arguments did not reach it. It never reboots.
    - With any other bootloader it fails with the arguments to add, unless the kernel already runs with them.
    - Needs no cluster, and keeps its arguments apart from those of the cpu_isolation variables.
  module: kernel_args
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    args:
      description: The arguments, one an item. They replace those of an earlier call. With state absent, the ones to remove, by name or in full; none removes all. A hugepagesz and its hugepages go together.
      type: list
      elements: str
    replace_existing:
      description: Replace arguments of others that contradict these, until these are removed.
      type: bool
    root:
      description: The root of the system. Under another root, such as an image, the files are edited and nothing is run.
      type: str
      default: /
    state:
      description: Whether the boot entries carry the arguments. Only what this module added is ever removed.
      type: str
      default: present
      choices:
        - present
        - absent
  short_description: Add kernel arguments to the boot entries, or take them back
EXAMPLES: |
  - name: Turn the IOMMU on
    pinion.cluster.kernel_args:
      args: [intel_iommu=on, iommu=pt]

  - name: Isolate CPUs in an image
    pinion.cluster.kernel_args:
      root: /mnt/image
      args: ["isolcpus=managed_irq,2-7", nohz_full=2-7]

  - name: Restore the original command line
    pinion.cluster.kernel_args:
      state: absent
RETURN:
  bootloader:
    description: grub, bls or grub2, which are edited; or systemd-boot, ostree or none, which are not.
    type: str
    returned: success
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  reboot_required:
    description: Whether the running kernel lacks some of the arguments, or has some that were removed.
    type: bool
    returned: success
