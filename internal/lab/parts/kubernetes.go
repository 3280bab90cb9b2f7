package parts

import (
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/config/catalog"
)

const kubernetesModule = "k8s.io/kubernetes"

var (
	kubernetesFiles  = []string{catalog.Kubeadm, catalog.Kubelet, catalog.Kubectl}
	kubernetesImages = []string{catalog.APIServer, catalog.ControllerManager, catalog.Scheduler, catalog.KubeProxy}
)

func (r registries) kubernetesPrograms(version string) *step {
	return r.conda("kubernetes-"+version, "--no-deps", "kubernetes-server="+version, "kubernetes-node="+version, "kubernetes-client="+version)
}

// kubernetesBuild compiles packages of a release, which then report its version.
func kubernetesBuild(version string, packages ...string) goBuild {
	b := goBuild{Require: map[string]string{kubernetesModule: "v" + version}, ReplacesFrom: kubernetesModule,
		Staging: "v0" + strings.TrimPrefix(version, "1"), Stamps: map[string]string{}, Packages: packages}
	for _, place := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		b.Stamps[place+".gitVersion"], b.Stamps[place+".gitMajor"], b.Stamps[place+".gitMinor"] = "v"+version, "1", fmt.Sprint(catalog.Minor(version))
	}
	return b
}

func (r registries) kubernetesBundle(version string, programs *step, dir string) *step {
	var spec bundleSpec
	for _, name := range kubernetesFiles {
		spec.Files = append(spec.Files, fileSpec{Path: filePath(name, version), Program: &source{programs, dir + "/" + name}})
	}
	site := catalog.Node{KubeVersion: version}
	for _, name := range kubernetesImages {
		image := imageSpec{Name: site.UpstreamImage(name), Layers: r.shell(), Members: place("usr/local/bin", programs, dir, name)}
		if name == catalog.KubeProxy {
			image.Layers = r.netfilter()
		}
		spec.Images = append(spec.Images, image)
	}
	spec.Images = append(spec.Images, imageSpec{Name: site.UpstreamImage(catalog.Pause), Members: place(".", r.tools, "bin", "pause"),
		Entrypoint: []string{"/pause"}, User: "65535:65535"})
	return r.bundle("kubernetes-"+version+"-release", spec)
}

func (r registries) laterKubernetes(version string) []*step {
	programs := kubernetesBuild(version, prefixed(kubernetesModule+"/cmd/", slices.Concat(kubernetesImages, kubernetesFiles))...).step("kubernetes-" + version)
	etcd := strings.TrimSuffix(catalog.Node{KubeVersion: version}.Tag(catalog.Etcd), "-0")
	return []*step{r.kubernetesBundle(version, programs, "bin"), r.etcdBundle(etcd, etcdBuild(etcd).step("etcd-"+etcd), "bin", "server")}
}
