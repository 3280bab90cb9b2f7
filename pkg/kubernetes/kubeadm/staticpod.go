package kubeadm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// container is the part of a pod's first container by which drift and health are judged.
type container struct {
	Image   string
	Command []string
	Env     []struct{ Name string }
	Ports   []struct {
		Name   string
		Number string `yaml:"containerPort"`
	}
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	Get struct{ Scheme, Host, Port, Path string } `yaml:"httpGet"`
}

type podSpec struct{ Containers []container }

func (p podSpec) first() container {
	if len(p.Containers) == 0 {
		return container{}
	}
	return p.Containers[0]
}

func manifestPath(name string) string { return ManifestDir + "/" + name + ".yaml" }

// parsePod gives the zero value for text that holds no pod.
func parsePod(manifest string) container {
	var pod struct{ Spec podSpec }
	if yaml.Unmarshal([]byte(manifest), &pod) != nil {
		return container{}
	}
	return pod.Spec.first()
}

func readPod(h *host.Host, name string) container { return parsePod(h.Text(manifestPath(name))) }

// StaticPodFlags returns the flags of a control plane's static pod, or nil where the host has none of that name.
func StaticPodFlags(h *host.Host, name string) map[string]string {
	if pod := readPod(h, name); pod.Image != "" || pod.Command != nil {
		return pod.flags()
	}
	return nil
}

func (c container) flags() map[string]string { return kubelet.ParseFlags(c.Command) }

func (c container) tag() string {
	image, _, _ := strings.Cut(c.Image, "@")
	return image[strings.LastIndex(image, ":")+1:]
}

func (c container) hasProxy() bool {
	return slices.ContainsFunc(c.Env, func(variable struct{ Name string }) bool { return host.IsProxyVariable(variable.Name) })
}

// follows looks only at what the inventory decides. kubeadm's mounts vary with the directories that a host has today.
func (c container) follows(wanted container) bool {
	return c.Image == wanted.Image && maps.Equal(c.flags(), wanted.flags()) && !c.hasProxy()
}

// runs reports whether a process on the host has the container's command line.
func (c container) runs(h *host.Host) bool {
	return len(c.Command) > 0 && slices.ContainsFunc(h.List("/proc", "[0-9]*"), func(process string) bool {
		argv := strings.Split(strings.TrimSuffix(h.Text(process+"/cmdline"), "\x00"), "\x00")
		// kubelet expands $(NAME).
		return slices.EqualFunc(c.Command, argv, func(wanted, got string) bool { return wanted == got || strings.Contains(wanted, "$") })
	})
}

// works returns nil if the container runs and passes the probe by which kubelet judges it.
func (c container) works(ctx context.Context, h *host.Host) error {
	if !c.runs(h) {
		return errors.New("no process runs with the flags of its manifest")
	}
	get := cmp.Or(c.Readiness, c.Liveness).Get
	if get.Port == "" {
		return nil
	}
	for _, port := range c.Ports {
		if port.Name == get.Port {
			get.Port = port.Number
		}
	}
	address := strings.ToLower(cmp.Or(get.Scheme, "HTTP")) + "://" + net.JoinHostPort(cmp.Or(get.Host, "127.0.0.1"), get.Port) + get.Path
	// As kubelet does: the scheduler and the controller manager sign their own certificates.
	status, failed, err := askHealth(ctx, address, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // Nothing is sent but the path.
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answers %d %s: %s", address, status, http.StatusText(status), failed)
	}
	return err
}

// askHealth returns the status of a health endpoint, and the checks that it lists as failed.
func askHealth(ctx context.Context, address string, config *tls.Config) (status int, failed string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: config}).RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	checks := slices.DeleteFunc(strings.Split(string(body), "\n"), func(line string) bool { return !strings.HasPrefix(line, "[-]") })
	return response.StatusCode, strings.Join(checks, "; "), nil
}
