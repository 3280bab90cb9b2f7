#!/bin/bash
# The floor that Pinion's speed is measured against: the same files, kubeadm and manifests, with no check of anything.
#
#   floor.sh DIR build CONTROL_PLANE WORKER...
#   floor.sh DIR join CONTROL_PLANE WORKER...
#
# DIR holds manifests.json and, for each node, NODE.tar: its configuration, and under /root/floor what to fetch and join.
# The script ends when every new node can start a pod with extra interfaces.
set -euo pipefail
dir=$1 verb=$2 control_plane=$3
shift 3
token=floor0.0123456789abcdef

# shellcheck source=test/floor/remote.sh
. "$(dirname "$0")/remote.sh"

prepare() {
	tar -xC /
	echo 1 | tee /proc/sys/net/ipv4/ip_forward >/proc/sys/net/bridge/bridge-nf-call-iptables
	systemctl daemon-reload
	{
		apt-get -qq update
		DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends install iptables iproute2 kmod haproxy >/dev/null
		systemctl start pinion-api-proxy
	} </dev/null &
	(
		while read -r url; do
			case $url in
			*/containerd-*) get "$url" | tar -xzC /usr/local bin/containerd bin/containerd-shim-runc-v2 bin/ctr ;;
			*/cni-plugins-*) get "$url" | tar -xzC /opt/cni/bin ;;
			*/crictl-*) get "$url" | tar -xzC /usr/local/bin ;;
			*) name=${url##*/} && get "$url" >"/usr/local/bin/${name%.*}" && chmod 755 "/usr/local/bin/${name%.*}" ;;
			esac &
		done </root/floor/files
		all
		systemctl start containerd
		xargs -P4 -n1 crictl pull </root/floor/images >/dev/null
	) &
	all
}

await_network() {
	until [ -e /run/flannel/subnet.env ] && [ -e /opt/cni/bin/multus ] && [ -e "$(cat /root/floor/multus-kubeconfig)" ]; do sleep 0.05; done
}

worker() {
	remote "$1" prepare <"$dir/$1.tar"
	until [ -e "$dir/ca.crt" ]; do sleep 0.05; done
	# The restart spares kubelet the pauses that follow its first lists, made without a certificate.
	on "$1" "set -e; cat >/root/floor/ca.crt; kubeadm join --discovery-file /root/floor/discovery.conf --tls-bootstrap-token $token --ignore-preflight-errors all; systemctl restart kubelet" <"$dir/ca.crt" >/dev/null
	remote "$1" await_network
}

first() {
	remote "$control_plane" prepare <"$dir/$control_plane.tar"
	on "$control_plane" "sed -i 's/^  - ttl: 1m/  - token: $token/' /etc/kubernetes/pinion-kubeadm.yaml; kubeadm init --config /etc/kubernetes/pinion-kubeadm.yaml" >/dev/null
	on "$control_plane" "kubectl --kubeconfig /etc/kubernetes/admin.conf create -f -" <"$dir/manifests.json" >/dev/null &
	on "$control_plane" cat /etc/kubernetes/pki/ca.crt >"$dir/ca.crt.new"
	mv "$dir/ca.crt.new" "$dir/ca.crt"
	all
	remote "$control_plane" await_network
}

if [ "$verb" = build ]; then
	rm -f "$dir/ca.crt"
	first &
fi
for node in "$@"; do worker "$node" & done
all
