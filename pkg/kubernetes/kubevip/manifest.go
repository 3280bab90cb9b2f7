package kubevip

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

//go:embed templates
var templates embed.FS

// routersFile keeps the routers' passwords out of the manifest, which anyone who may list pods can read.
const routersFile = "/etc/kubernetes/pinion-kube-vip.json"

var manifestFile = staticpod.Path(name)

type mount struct{ Name, Path, Source string }

func environment(h *host.Host, n kubeadm.Node) map[string]string {
	s, port := n.Settings, strconv.Itoa(n.Settings.KubeAPIServerPort)
	// It asks its own host's API server, so that it gives the address up when that one fails.
	local := "https://127.0.0.1:" + port
	env := map[string]string{"vip_nodename": s.NodeName(), "cp_namespace": "kube-system", "port": port, "lb_port": port, "kubernetes_addr": local,
		"vip_subnet": strconv.Itoa(cmp.Or(s.VIPPrefix, 32)) + ",128", "vip_interface": linkOf(h, n.IP)}
	if strings.Contains(s.VIPAddress, ":") {
		env["vip_subnet"] = "32," + strconv.Itoa(cmp.Or(s.VIPPrefix, 128))
	}
	if s.VIPByBGP {
		env["vip_interface"], env["bgp_routerid"], env["bgp_as"] = "lo", n.IP, "65000"
	}
	// With no election, only this withdraws the route to an API server that is down.
	if s.VIPByBGP && s.APIServerExtraArgs["anonymous-auth"] != "false" {
		const check = "control_plane_health_check_"
		env[check+"address"], env[check+"ca_path"], env[check+"period_seconds"] = local+"/readyz", kubeadm.CAFile, "2"
	}
	maps.Copy(env, s.TunedFlags(name))
	return env
}

// linkOf names an interface that has an address, or is "".
func linkOf(h *host.Host, address string) string {
	return append(slices.Sorted(maps.Keys(holders(h, address))), "")[0]
}

// holders has the address as each interface has it.
func holders(h *host.Host, address string) map[string]string {
	found := map[string]string{}
	links, _ := net.Interfaces() // Preflight has found the host's own address.
	for _, link := range links {
		addresses, _ := link.Addrs()
		for _, have := range addresses {
			if h.Live() && strings.HasPrefix(have.String(), address+"/") {
				found[link.Name] = have.String()
			}
		}
	}
	return found
}

func write(h *host.Host, n kubeadm.Node, kubeconfig string) (changed bool, err error) {
	h, s := h.As(name), n.Settings
	mounts := []mount{{"kubeconfig", names.AdminKubeconfig, kubeconfig}}
	if s.VIPByBGP {
		mounts = append(mounts, mount{"routers", routersFile, routersFile}, mount{"ca", kubeadm.CAFile, kubeadm.CAFile})
		// A file without that time takes its default away, and no Service is then announced.
		routers, _ := json.Marshal(map[string]any{"BGPConfig": map[string]any{"Peers": s.Routers()}, "DebounceTime": "0s"}) // It holds only plain values.
		_, err = h.WriteSecret(routersFile, routers)
	} else {
		_, err = h.Restore(routersFile)
	}
	data := map[string]any{"Image": s.Catalog().Image(catalog.KubeVIP), "Env": environment(h, n), "Mounts": mounts, "Digest": digest(h), "Metrics": "", "Routers": ""}
	if s.VIPByBGP {
		data["Routers"] = routersFile
	}
	if s.VIPMetrics {
		data["Metrics"] = fmt.Sprint(":", cmp.Or(s.VIPMetricsPort, 2112))
	}
	text, renderErr := render.Template(templates, "kube-vip.yaml", data)
	if err := errors.Join(err, renderErr); err != nil {
		return false, err
	}
	return h.WriteFile(manifestFile, text, 0o600)
}

// digest covers the files that kube-vip reads only at its start. The kubeconfig's key keeps it from giving a password away.
func digest(h *host.Host) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.Text(names.AdminKubeconfig)+h.Text(routersFile))))
}

var digestLine = regexp.MustCompile(`(pinion.io/config: ")\w*`)
