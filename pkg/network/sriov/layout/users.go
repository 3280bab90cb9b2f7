package layout

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/network/sriov/pci"
)

// UseByHost says what the host itself does with an interface, or is "".
func UseByHost(h *host.Host, f pci.Function) string {
	if f.Link == "" {
		return ""
	}
	if above := h.List(f.Path("net", f.Link), "upper_*"); len(above) > 0 {
		return "carries " + strings.TrimPrefix(path.Base(above[0]), "upper_")
	}
	// An interface that is down has no routes, which spares a command for each idle VF.
	if !f.Up {
		return ""
	}
	var links []struct {
		Addresses []struct{ Local string } `json:"addr_info"`
	}
	out, err := h.Query("ip", "-json", "address", "show", "dev", f.Link, "scope", "global")
	if err != nil || json.Unmarshal([]byte(out), &links) != nil {
		return "is up"
	}
	for _, link := range links {
		for _, address := range link.Addresses {
			if address.Local != "" {
				return "has the address " + address.Local
			}
		}
	}
	return ""
}

// IsOpen reports whether a program has a VF through vfio-pci.
func IsOpen(h *host.Host, vf pci.Function) bool {
	return vf.Driver == VFIO && h.Text(vf.Path("enable")) != "0"
}

// Holder is a pod to which kubelet has given a device.
type Holder struct {
	// Pod is NAMESPACE/NAME.
	Pod, Resource string
}

// Kubelet is what kubelet knows of devices, each by its ID. That of a VF is its address.
type Kubelet struct {
	Holders map[string]Holder
	// Offered has the resource of each healthy device.
	Offered map[string]string
}

// AskKubelet uses its PodResources API.
func AskKubelet(h *host.Host, kubeletRoot string) (Kubelet, error) {
	k := Kubelet{map[string]Holder{}, map[string]string{}}
	ctx, cancel := context.WithTimeout(h.Ctx, 30*time.Second)
	defer cancel()
	connection, err := inspect.Dial(h.Path(kubeletRoot + "/pod-resources/kubelet.sock"))
	if err != nil {
		return k, err
	}
	defer func() { _ = connection.Close() }()
	client := podresources.NewPodResourcesListerClient(connection)
	list, err := client.List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return k, fmt.Errorf("asking kubelet who holds VFs: %w", err)
	}
	for _, pod := range list.PodResources {
		for _, container := range pod.Containers {
			for _, devices := range container.Devices {
				for _, id := range devices.DeviceIds {
					k.Holders[id] = Holder{pod.Namespace + "/" + pod.Name, devices.ResourceName}
				}
			}
		}
	}
	offered, err := client.GetAllocatableResources(ctx, &podresources.AllocatableResourcesRequest{})
	for _, devices := range offered.GetDevices() {
		for _, id := range devices.DeviceIds {
			k.Offered[id] = devices.ResourceName
		}
	}
	return k, err
}
