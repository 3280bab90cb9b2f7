#!/usr/bin/env bash
# Builds a cluster in the lab, starts a pod on each worker, and prints what the pods themselves see.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1-}" != --inside ]; then
  bin/pinion-lab up --nodes cp1,w1,w2
  exec bin/pinion-lab run -- demo/run.sh --inside
fi

# Ansible refuses to start on a non-blocking stream, which some terminals and CI systems hand out.
ansible-playbook cluster.yml </dev/null 2>&1 | cat

if [ -z "$(kubectl get nodes --selector pinion.io/cpu-isolation --output name)" ]; then
  echo "No node has an exclusive core: the demo needs a machine with two physical cores." >&2
  exit 1
fi
sed "s|image: IMAGE|image: $PINION_LAB_IMAGE|" demo/pods.yaml | kubectl apply --filename -
kubectl rollout status daemonset/demo --timeout 5m

kubectl get pods --selector app=demo --sort-by .spec.nodeName --no-headers --output custom-columns=:metadata.name,:spec.nodeName |
  while read -r pod node; do
    echo
    echo "$pod on $node ($(kubectl get node "$node" --output 'jsonpath={.metadata.labels.pinion\.io/container-engine}'))"
    kubectl exec "$pod" --container sidecar -- ip -o -4 address </dev/null | awk '$2 != "lo" {printf "  %-8s %s\n", $2, $4}'
    for container in pinned sidecar; do
      kubectl logs "$pod" --container "$container" </dev/null | awk -v name="$container" '{printf "  %-8s CPUs %s\n", name, $2}'
    done
  done

cat <<'TEXT'

The cluster is still up.
  Reach it:   bin/pinion-lab run -- kubectl get nodes
  Remove it:  bin/pinion-lab down
TEXT
