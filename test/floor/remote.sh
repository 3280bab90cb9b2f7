# shellcheck shell=bash
# What both scripts use to reach the nodes. They set dir.

on() { ssh -F "$PINION_LAB_SSH_CONFIG" -o ControlMaster=auto -o ControlPath="$dir/ssh-%n" -o ControlPersist=5 "$@"; }

# remote runs one of the script's functions on a node.
remote() { on "$1" "set -euo pipefail; $(declare -f get all "$2"); ${*:2}"; }

# all waits for every job, and fails if one does.
all() { for job in $(jobs -p); do wait "$job"; done; }

# get writes a URL's content. Bare nodes have no curl, and waiting for apt would cost more than this.
get() {
	local rest=${1#http://} line
	local server=${rest%%/*}
	exec 3<>"/dev/tcp/${server%:*}/${server#*:}"
	printf 'GET /%s HTTP/1.0\r\n\r\n' "${rest#*/}" >&3
	while read -r line <&3 && [ "$line" != $'\r' ]; do :; done
	cat <&3
}
