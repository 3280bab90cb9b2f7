#!/bin/sh
# The first process of a container node. It fences off what the node shares
# with the host, then becomes systemd.
set -eu

board=/dev/.pinion-lab

# cover PATH TEXT shows TEXT in place of a kernel file. Writes go no further than the node.
cover() {
	[ -e "$1" ] || return 0
	file=$board/cover$(echo "$1" | tr / -)
	printf '%s\n' "$2" >"$file"
	mount --bind "$file" "$1"
}

# Of /proc/sys, only net belongs to the node.
for dir in /proc/sys/*; do
	[ "$dir" = /proc/sys/net ] || mount --bind -o ro "$dir" "$dir"
done

# kubelet insists on these values, and they are global.
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/vm/panic_on_oom 0
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000

# Pinion raises this one, which starts at the kernel's default.
cover /proc/sys/fs/inotify/max_user_instances 128

# The host's identity and its swap are not the node's.
cover /proc/sys/kernel/random/boot_id "$(cat $board/boot_id)"
cover /sys/devices/virtual/dmi/id/product_uuid "$(cat $board/product_uuid)"
cover /proc/swaps "$(head -n 1 /proc/swaps)"

ln -sf /dev/null /dev/kmsg
mount --make-rshared /

exec /usr/lib/systemd/systemd "$@"
