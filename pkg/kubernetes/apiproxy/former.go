package apiproxy

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

var formerListener = regexp.MustCompile(`(?m)^\s*(?:listen|bind)\s+127\.0\.0\.1:(\d+)`)

// RetireFormer removes the static pod that is Kubespray's proxy, unless something on the host still needs it.
func RetireFormer(h *host.Host, name string) error {
	for manifest, config := range map[string]string{"nginx-proxy.yml": "/etc/nginx/nginx.conf", "haproxy.yml": "/etc/haproxy/haproxy.cfg"} {
		manifest = staticpod.Dir + "/" + manifest
		port := formerListener.FindStringSubmatch(h.Text(config))
		if !h.Exists(manifest) || port == nil {
			continue
		}
		if err := h.Await("the last user of the former API proxy to leave", 30*time.Second, func(context.Context) error { return dials(h, port[1]) }); err != nil {
			h.Log.Warn("%s: %s stays, and Pinion does not update its list of API servers. Remove it once nothing dials port %s: %v", name, manifest, port[1], err)
		} else if err := h.Retire(manifest); err != nil {
			return err
		}
	}
	return nil
}

// dials says what uses a port on loopback: a connection, or a CNI plugin, which makes one only for each new pod.
func dials(h *host.Host, port string) error {
	server := regexp.MustCompile(`(localhost|127\.0\.0\.1)\]?:` + port + `\b`)
	for _, file := range slices.Concat(h.List("/etc/cni/net.d", "*"), h.List("/etc/cni/net.d/multus.d", "*")) {
		if server.MatchString(h.Text(file)) {
			return errors.New(file + " names it")
		}
	}
	open, err := h.Query("ss", "-Htnp", "state", "established", "( dst 127.0.0.1 or dst [::1] ) and dport = :"+port)
	if open = strings.Join(strings.Fields(open), " "); open != "" {
		return errors.New("it has the connection " + open)
	}
	return err
}
