package hostsetup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
)

const (
	dockerStore     = "/var/lib/docker"
	containerdStore = "/var/lib/containerd"
	crioStore       = "/var/lib/containers"
	// containerdState holds containerd's last answer, for a reset that finishes one which had stopped it.
	containerdState = "reset-containerd"
)

// engineFiles are what each engine writes in its directories. A store cannot be divided: it goes or stays whole.
var engineFiles = map[string]map[string][]string{
	names.Containerd: {containerdStore: {"io.containerd.*", "tmpmounts"}, "/run/containerd": {"*"}},
	names.CRIO:       {crioStore: {"storage", "cache"}, "/run/containers": {"storage"}},
	names.Docker: {"/etc/docker": {"key.json"}, "/run/docker": {"*"}, dockerStore: {"buildkit", "containerd", "containers", "engine-id", "image",
		"network", "plugins", "rootfs", "runtimes", "swarm", "tmp", "trust", "volumes", "overlay2", "fuse-overlayfs", "btrfs", "vfs", "zfs"}},
}

// criFiles are those that only Kubernetes has a use for.
var criFiles = map[string][]string{"/var/lib/cri-dockerd": {"sandbox"}, "/var/lib/crio": {"version", "clean.shutdown*"}, "/var/log/crio": {"pods"}, "/run/crio": {"*"}}

// engines is what a reset does about the engines.
type engines struct {
	// kept says, by engine, why its store stays.
	kept map[string]string
	// keepDocker is true for any Docker that stays. One that Pinion installed has keepPackages or removeDocker.
	keepDocker, keepPackages, removeDocker bool
	// handOver is true when Pinion's containerd stays, since the host has no other to run what it holds.
	handOver bool
	// running are the units that run again afterwards.
	running []string
}

// judgeEngines finds out which engines hold something that is not Kubernetes'.
func judgeEngines(h *host.Host, before origin) (engines, error) {
	e := engines{kept: map[string]string{}, running: slices.Clone(before.Active)}
	packages, err := distro.Added(h, distro.Read(h))
	if err != nil {
		return e, err
	}
	ownDocker := slices.Contains(packages, "docker.io") || slices.Contains(packages, "docker-ce")
	// Debian's package empties the whole store when it is purged.
	dockers := matching(h, in(dockerStore, engineFiles[names.Docker][dockerStore]...), in(dockerStore, "nuke-graph-directory.sh"))
	switch things := append(othersInDocker(h), remaining(h, dockerStore, dockers...)...); {
	case len(things) > 0:
		e.kept[names.Docker] = "it holds " + some(things)
	case !ownDocker && h.Which("dockerd") != "":
		e.kept[names.Docker] = "Pinion did not install it"
	case len(dockers) > 0 && !before.heldNothing(dockerStore):
		e.kept[names.Docker] = "Pinion did not begin that store"
	}
	e.keepDocker = e.kept[names.Docker] != "" && (ownDocker || h.Which("dockerd") != "")

	things, known, err := othersInContainerd(h)
	switch {
	case err != nil:
		return e, err
	case e.keepDocker:
		e.kept[names.Containerd] = "Docker runs on it"
	case slices.Contains(before.Active, "containerd.service"):
		e.kept[names.Containerd] = "it ran before Pinion"
	case len(things) > 0:
		e.kept[names.Containerd] = "it holds " + some(things)
		// Docker's packages bring the containerd that holds these, unless Pinion has put its own in front.
		e.handOver = h.Exists(names.BinDir + "/containerd")
		if e.keepDocker = ownDocker && !e.handOver; e.keepDocker {
			e.kept[names.Docker] = "its containerd holds " + some(things)
		}
	case !known:
		e.kept[names.Containerd] = "it did not answer, so what it holds is unknown"
	}
	e.keepPackages, e.removeDocker = ownDocker && e.keepDocker, ownDocker && !e.keepDocker

	if h.Which("podman") != "" || h.Which("buildah") != "" || len(matching(h, in(crioStore+"/storage", "libpod", "db.sql", "volumes"))) > 0 {
		e.kept[names.CRIO] = "Podman or Buildah uses the same store"
	} else if slices.Contains(before.Active, "crio.service") {
		e.kept[names.CRIO] = "it ran before Pinion"
	}
	for _, unit := range []string{"containerd.service", "docker.service"} {
		if e.keepDocker && h.Unit(unit).Active && !slices.Contains(e.running, unit) {
			e.running = append(e.running, unit)
		}
	}
	slices.Sort(e.running)
	return e, nil
}

// othersInDocker reads Docker's files, so that a daemon that is down hides nothing. An image that came from a registry
// does not count, since kubelet's look the same.
func othersInDocker(h *host.Host) (things []string) {
	var config struct {
		Root string `json:"data-root"`
	}
	_ = json.Unmarshal([]byte(h.Text("/etc/docker/daemon.json")), &config) // Docker has not run on a file that does not parse.
	root, podVolumes := cmp.Or(config.Root, dockerStore), map[string]bool{}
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
	if h.Unit("docker.service").Active {
		networks, _ := h.Query("docker", "network", "ls", "--filter", "type=custom", "--format", "{{.Name}}") // The files have told of all data.
		for _, name := range strings.Fields(networks) {
			things = append(things, "the network "+name)
		}
	}
	return things
}

// othersInContainerd lists what containerd holds outside the namespaces of Kubernetes and Docker.
func othersInContainerd(h *host.Host) (things []string, known bool, err error) {
	if len(h.List(containerdStore, "io.containerd.metadata.*")) == 0 {
		return nil, true, nil
	}
	namespaces, down := h.Query("ctr", "namespaces", "list", "--quiet")
	if down != nil {
		known, err = h.LoadState(containerdState, &things)
		return things, known, err
	}
	for _, namespace := range strings.Fields(namespaces) {
		if namespace == "k8s.io" || strings.HasPrefix(namespace, "moby") {
			continue
		}
		for _, kind := range []string{"container", "image"} {
			listed, err := h.Query("ctr", "--namespace", namespace, kind+"s", "list", "--quiet")
			if err != nil {
				return nil, false, err
			}
			for _, name := range strings.Fields(listed) {
				things = append(things, "the "+kind+" "+namespace+"/"+name)
			}
		}
	}
	return things, true, h.SaveState(containerdState, things)
}

func some(things []string) string {
	if len(things) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(things[:maxListed], ", "), len(things)-maxListed)
	}
	return strings.Join(things, ", ")
}

// doomed returns the patterns of the engines' files that go: those in directories that held nothing before.
func (e engines) doomed(before origin) (patterns []string) {
	files := maps.Clone(criFiles)
	for name, dirs := range engineFiles {
		if e.kept[name] == "" {
			maps.Copy(files, dirs)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(files)) {
		if before.heldNothing(dir) {
			patterns = append(patterns, in(dir, files[dir]...)...)
		}
	}
	return patterns
}

// left describes the engines that stay, and lists the directories that those descriptions stand for.
func (e engines) left(h *host.Host) (left, dirs []string) {
	for _, store := range [][3]string{{names.Containerd, containerdStore, "containerd"}, {names.CRIO, crioStore, "CRI-O"}, {names.Docker, dockerStore, "Docker"}} {
		name, dir, what := store[0], store[1], store[2]
		if e.kept[name] == "" {
			continue
		}
		dirs = slices.AppendSeq(dirs, maps.Keys(engineFiles[name]))
		if name == names.Docker && e.keepDocker || name == names.Containerd && e.handOver {
			left = append(left, fmt.Sprintf("%s with all its data (%s)", what, e.kept[name]))
		} else if len(h.List(dir, "*")) > 0 {
			left = append(left, fmt.Sprintf("%s's data in %s (%s)", what, dir, e.kept[name]))
		}
	}
	return left, dirs
}
