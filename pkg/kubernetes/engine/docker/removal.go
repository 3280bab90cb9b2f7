package docker

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine/containerd"
	"pinion/pkg/kubernetes/engine/driver"
)

const store = "/var/lib/docker"

var network = &driver.Network{
	Link: "docker0", OperatorsChain: "DOCKER-USER",
	Chains: regexp.MustCompile(`^DOCKER(-(USER|FORWARD|BRIDGE|CT|INTERNAL|ISOLATION-STAGE-[12]))?$`),
	Rules: regexp.MustCompile(`^-A (POSTROUTING -s \S+ ! -o docker0 -j MASQUERADE|` +
		`FORWARD (-i docker0 (! )?-o docker0|-o docker0 -m conntrack --ctstate RELATED,ESTABLISHED) -j ACCEPT)$`),
}

func (Driver) Data() driver.Data {
	return driver.Data{
		Dirs: append([]string{"/etc/docker", store, "/var/lib/cri-dockerd", "/run/docker"}, containerd.Driver{}.Data().Dirs...), Store: store,
		Stored: map[string][]string{"/etc/docker": {"key.json"}, "/run/docker": {"*"}, store: {
			"buildkit", "containerd", "containers", "engine-id", "image", "network", "plugins", "rootfs", "runtimes", "swarm", "tmp",
			"trust", "volumes", "overlay2", "fuse-overlayfs", "btrfs", "vfs", "zfs"}},
		ForKubernetes: map[string][]string{"/var/lib/cri-dockerd": {"sandbox"}},
		Sockets:       []string{"/run/cri-dockerd.sock"}, Network: network,
	}
}

func (d Driver) Judge(h *host.Host, r *driver.Removal) error {
	own := slices.Contains(r.Packages, "docker.io") || slices.Contains(r.Packages, "docker-ce")
	// Debian's package empties the whole store when it is purged.
	dockers := leftovers.Matching(h, leftovers.In(store, d.Data().Stored[store]...), leftovers.In(store, "nuke-graph-directory.sh"))
	switch things := append(othersThings(h), leftovers.Remaining(h, store, dockers...)...); {
	case len(things) > 0:
		r.Kept[names.Docker] = "it holds " + problem.Some(things)
	case !own && h.Which("dockerd") != "":
		r.Kept[names.Docker] = "Pinion did not install it"
	case len(dockers) > 0 && !r.HeldNothing(store):
		r.Kept[names.Docker] = "Pinion did not begin that store"
	}
	below := containerd.Driver{}.Traits()
	stays := r.Kept[names.Docker] != "" && (own || h.Which("dockerd") != "")
	if stays {
		r.Kept[below.Name], r.Whole[below.Name] = "Docker runs on it", false
	} else if things := r.Holds[below.Name]; own && len(things) > 0 && !r.Whole[below.Name] && !slices.Contains(r.Running, below.Unit) {
		// Docker's packages bring the containerd that holds these, unless Pinion has put its own in front.
		stays, r.Kept[names.Docker] = true, "its containerd holds "+problem.Some(things)
	}
	switch r.Whole[names.Docker] = stays; {
	case stays && own:
		r.PackagesFor = d.Traits().Title
	case own:
		r.Stop, r.Networks = slices.Insert(r.Stop, 0, adapterUnit, "docker.socket", daemonUnit), append(r.Networks, network)
	}
	for _, unit := range []string{below.Unit, daemonUnit} {
		if stays && h.Unit(unit).Active {
			r.Running = append(r.Running, unit)
		}
	}
	return nil
}

// othersThings reads Docker's files, so that a daemon that is down hides nothing. An image that came from a registry
// does not count, since kubelet's look the same.
func othersThings(h *host.Host) (things []string) {
	var config struct {
		Root string `json:"data-root"`
	}
	_ = json.Unmarshal([]byte(h.Text(configFile)), &config) // Docker has not run on a file that does not parse.
	root, podVolumes := cmp.Or(config.Root, store), map[string]bool{}
	for _, dir := range h.List(root+"/containers", "*") {
		var c struct {
			Name        string
			Config      struct{ Labels map[string]string }
			MountPoints map[string]struct{ Name string }
		}
		if json.Unmarshal([]byte(h.Text(dir+"/config.v2.json")), &c) != nil {
			continue // Docker cannot load it either.
		}
		if c.Config.Labels["io.kubernetes.pod.uid"] == "" {
			things = append(things, "the container "+strings.TrimPrefix(c.Name, "/"))
			continue
		}
		for _, mount := range c.MountPoints {
			podVolumes[mount.Name] = true
		}
	}
	for _, dir := range h.List(root+"/volumes", "*") {
		if h.Exists(dir+"/_data") && !podVolumes[path.Base(dir)] {
			things = append(things, "the volume "+path.Base(dir))
		}
	}
	for _, dir := range h.List(root+"/image", "*") {
		var index struct{ Repositories map[string]map[string]string }
		_ = json.Unmarshal([]byte(h.Text(dir+"/repositories.json")), &index) // Without it there are no images.
		for _, name := range slices.Sorted(maps.Keys(index.Repositories)) {
			references := slices.Sorted(maps.Keys(index.Repositories[name]))
			if len(references) > 0 && !strings.Contains(strings.Join(references, ""), "@") {
				things = append(things, "the image "+references[0])
			}
		}
	}
	if h.Unit(daemonUnit).Active {
		networks, _ := h.Query("docker", "network", "ls", "--filter", "type=custom", "--format", "{{.Name}}") // The files have told of all data.
		for _, name := range strings.Fields(networks) {
			things = append(things, "the network "+name)
		}
	}
	return things
}
