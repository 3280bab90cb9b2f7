# The image's own scripts overwrite a running binary and a kubeconfig in use, and miss a token that rotates alone.
set -eu
account=/var/run/secrets/kubernetes.io/serviceaccount
dir=/host{{ .Dir }}
server=$KUBERNETES_SERVICE_HOST
case $server in *:*) server="[$server]" ;; esac

put() { cat >"$1.new" && chmod "$2" "$1.new" && mv "$1.new" "$1"; }

write_kubeconfig() {
  put "$dir/whereabouts.kubeconfig" 600 <<END
apiVersion: v1
kind: Config
clusters:
  - name: local
    cluster:
      server: https://$server:$KUBERNETES_SERVICE_PORT
      certificate-authority-data: $(base64 <"$account/ca.crt" | tr -d '\n')
users:
  - name: whereabouts
    user:
      token: $(cat "$account/token")
contexts:
  - name: local
    context: {cluster: local, user: whereabouts, namespace: kube-system}
current-context: local
END
}

umask 077
: >"$dir/{{ .Marker }}"
write_kubeconfig
echo '{"datastore": "kubernetes", "kubernetes": {"kubeconfig": "{{ .Dir }}/whereabouts.kubeconfig"}}' | put "$dir/whereabouts.conf" 600
for bin in /host/bin/*; do put "$bin/whereabouts" 755 </whereabouts; done

while sleep 60; do write_kubeconfig || echo "could not refresh the kubeconfig" >&2; done &
exec /ip-control-loop
