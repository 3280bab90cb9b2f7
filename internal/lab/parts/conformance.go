package parts

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"pinion/pkg/base/atomicfile"
)

// e2eBuild is upstream's suite, the program that runs it in parallel, and the one that most of its pods run.
func e2eBuild() *step {
	b := kubernetesBuild(DefaultKubeVersion, "github.com/onsi/ginkgo/v2/ginkgo", kubernetesModule+"/test/images/agnhost", kubernetesModule+"/test/images/nonewprivs")
	b.Test = kubernetesModule + "/test/e2e"
	for _, file := range []string{"localhost.crt", "localhost.key"} {
		b.Copies = append(b.Copies, moduleFile{Module: kubernetesModule, Path: "test/images/agnhost/porter/" + file, To: file})
	}
	return b.step("e2e")
}

const toolsLayer = "tools.tar"

// networkTools makes a layer of what the tests' pods call beside busybox.
func (r registries) networkTools() *step {
	packages := debian("debian-tools", "bash", "bind9-dnsutils", "curl", "iproute2", "libc-bin", "netcat-openbsd", "nginx")
	programs := append(prefixed("usr/bin/", []string{"bash", "curl", "dig", "getent", "ip", "nc.openbsd", "ss"}), "usr/sbin/nginx")
	// busybox's shell would prefer its own nc and ip.
	others := []entry{{Name: "usr/bin/sh", Link: "bash"}, {Name: "usr/bin/nc", Link: "nc.openbsd"}, {Name: "uploads"}, {Name: "var/lib/nginx"}, {Name: "var/log/nginx"},
		{Name: "usr/share/nginx/html/index.html", Text: "nginx\n"}, {Name: "etc/nsswitch.conf", Text: "hosts: files dns\n"},
		{Name: "etc/nginx/nginx.conf", Text: "daemon off; user nobody nogroup; events {} http { server { listen 80; root /usr/share/nginx/html; } }\n"}}
	return &step{name: "network-tools", recipe: []any{programs, others}, needs: []*step{packages}, make: func(_ context.Context, dir string) error {
		entries, err := withLibraries(r.path(packages, "root"), programs)
		if err != nil {
			return err
		}
		return atomicfile.Stream(filepath.Join(dir, toolsLayer), 0o644, func(w io.Writer) error { return writeTar(w, slices.Concat(entries, others)) })
	}}
}

// conformanceBundle has the images of sig-node's and sig-network's conformance tests, under the names that the suite asks for.
func (r registries) conformanceBundle(e2e *step) *step {
	const repository = "registry.k8s.io/e2e-test-images/"
	tools, agnhost := append(r.shell(), source{r.networkTools(), toolsLayer}), source{e2e, "bin/agnhost"}
	setuid := &step{name: "nonewprivs", needs: []*step{e2e}, make: func(_ context.Context, dir string) error {
		return atomicfile.Stream(filepath.Join(dir, toolsLayer), 0o644, func(w io.Writer) error {
			return writeTar(w, []entry{{Name: "usr/bin/nnp", From: r.path(e2e, "bin/nonewprivs"), Mode: 0o6755}})
		})
	}}
	// Tests that run /bin/sh expect busybox's messages. Some that run sh need a variable with a dash, which Debian's busybox drops.
	links := []entry{{Name: "usr/bin/sh", Link: "busybox"}, {Name: "usr/local/bin/sh", Link: "../../bin/bash"}}
	shells := &step{name: "two-shells", recipe: links, make: func(_ context.Context, dir string) error {
		return atomicfile.Stream(filepath.Join(dir, toolsLayer), 0o644, func(w io.Writer) error { return writeTar(w, links) })
	}}
	images := []imageSpec{
		{Name: repository + "nonewprivs:1.4", Layers: append(r.shell(), source{setuid, toolsLayer}), Cmd: []string{"nnp"}},
		{Name: repository + "busybox:1.37.0-1", Layers: append(slices.Clip(tools), source{shells, toolsLayer}), Cmd: []string{"sh"}},
		{Name: repository + "glibc-dns-testing:2.0.0", Layers: tools, Cmd: []string{"sh"}},
		{Name: repository + "nginx:1.15-4", Layers: tools, Cmd: []string{"nginx"}},
	}
	for _, tag := range []string{"2.55", "2.63.0"} {
		images = append(images, imageSpec{Name: repository + "agnhost:" + tag, Layers: tools, Entrypoint: []string{"/agnhost"}, Cmd: []string{"pause"},
			Members: slices.Concat([]member{{"agnhost", agnhost}, {"agnhost-2", agnhost}}, place(".", e2e, ".", "localhost.crt", "localhost.key"), place(".", r.tools, "bin", "coredns"))})
	}
	return r.bundle("conformance-images", bundleSpec{Images: images})
}
