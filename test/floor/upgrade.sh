#!/bin/bash
# The floor that Pinion's upgrade is measured against: drain, kubeadm, kubelet and uncordon, one node at a time.
#
#   upgrade.sh DIR FROM TO NODE...
#
# The control planes come first. DIR holds urls, kubeadm.yaml and, for each node, NODE.images.
set -euo pipefail
dir=$1 from=$2 to=$3
shift 3

# shellcheck source=test/floor/remote.sh
. "$(dirname "$0")/remote.sh"

# fetch takes the programs' URLs as arguments, and the images on standard input.
fetch() {
	for url; do get "$url" >"/root/${url##*/}" & done
	xargs -P4 -n1 crictl pull >/dev/null
	all
}

for node; do remote "$node" fetch "$(xargs <"$dir/urls")" <"$dir/$node.images" & done
all
# kubeadm reads the tags of etcd and CoreDNS from the cluster.
sed "s/^kubernetesVersion: .*/kubernetesVersion: v$from/" "$dir/kubeadm.yaml" | on "$1" kubeadm init phase upload-config kubeadm --config /dev/stdin >/dev/null

verb="apply v$to --yes"
for node; do
	until kubectl drain "$node" --ignore-daemonsets --delete-emptydir-data --force; do sleep 1; done
	on "$node" "set -e; install /root/kubeadm /usr/local/bin; until kubeadm upgrade $verb --ignore-preflight-errors all; do sleep 1; done
		install /root/kubelet /root/kubectl /usr/local/bin; systemctl restart kubelet" >/dev/null
	until kubectl get node "$node" --no-headers | grep -q " Ready.* v$to" && kubectl uncordon "$node"; do sleep 0.5; done
	verb=node
done
