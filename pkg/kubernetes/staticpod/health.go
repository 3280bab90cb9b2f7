package staticpod

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// Runs reports whether a process on the host has the pod's command line.
func (p Pod) Runs(h *host.Host) bool {
	command := slices.Concat(p.Command, p.Args)
	return len(p.Command) > 0 && slices.ContainsFunc(h.List("/proc", "[0-9]*"), func(process string) bool {
		argv := strings.Split(strings.TrimSuffix(h.Text(process+"/cmdline"), "\x00"), "\x00")
		// kubelet expands $(NAME).
		return slices.EqualFunc(command, argv, func(wanted, got string) bool { return wanted == got || strings.Contains(wanted, "$") })
	})
}

// works returns nil if the pod runs and passes the probe by which kubelet judges it.
func (p Pod) works(ctx context.Context, h *host.Host) error {
	if !p.Runs(h) {
		return errors.New("no process runs with the flags of its manifest")
	}
	get := cmp.Or(p.Readiness, p.Liveness).Get
	if get.Port == "" {
		return nil
	}
	for _, port := range p.Ports {
		if port.Name == get.Port {
			get.Port = port.Number
		}
	}
	address := strings.ToLower(cmp.Or(get.Scheme, "HTTP")) + "://" + net.JoinHostPort(cmp.Or(get.Host, "127.0.0.1"), get.Port) + get.Path
	// As kubelet does: the scheduler and the controller manager sign their own certificates.
	_, err := kubelet.AskHealth(ctx, address, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // Nothing is sent but the path.
	return err
}

// AwaitWorking waits until a component works as its manifest says, in whichever pod.
func AwaitWorking(h *host.Host, name string, patience time.Duration) error {
	pod := Read(h, name)
	return withLog(h, name, wait.For(h.Ctx, name+" to work", patience, func(ctx context.Context) error { return pod.works(ctx, h) }))
}

// APIServerReady returns nil when this host's own API server is ready.
func APIServerReady(ctx context.Context, h *host.Host) error {
	pod := Read(h, APIServer)
	if !pod.Exists() {
		return errors.New("this host has no API server")
	} else if !h.Live() {
		return host.ErrNotLive
	}
	flags, roots := pod.Flags(), x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(flags["client-ca-file"])))
	config := &tls.Config{RootCAs: roots, ServerName: "kubernetes", MinVersion: tls.VersionTLS12}
	status, err := kubelet.AskHealth(ctx, "https://"+kubelet.DialAddress(flags["bind-address"], flags["secure-port"])+"/readyz", config)
	if status == http.StatusUnauthorized { // It is up, with anonymous requests turned off.
		return nil
	}
	return err
}
