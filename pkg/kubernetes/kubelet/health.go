package kubelet

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

func healthy(ctx context.Context, live Live) error {
	port := "10248"
	if value, ok := live.Config["healthzPort"]; ok {
		port = fmt.Sprint(value)
	}
	if port = cmp.Or(live.Flags["healthz-port"], port); port == "0" {
		return nil // The operator has turned the endpoint off.
	}
	bound, _ := live.Setting("healthz-bind-address", "healthzBindAddress")
	_, err := AskHealth(ctx, "http://"+DialAddress(bound, port)+"/healthz", nil)
	return err
}

// DialAddress is where this host reaches a component that binds an address.
func DialAddress(bound, port string) string {
	if slices.Contains([]string{"", "0.0.0.0", "::"}, bound) {
		bound = "127.0.0.1"
	}
	return net.JoinHostPort(bound, port)
}

// AskHealth asks the health endpoint of a Kubernetes component. Any status but 200 is an error that names the failed checks.
func AskHealth(ctx context.Context, address string, config *tls.Config) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: config}).RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
		failed := slices.DeleteFunc(strings.Split(string(body), "\n"), func(line string) bool { return !strings.HasPrefix(line, "[-]") })
		err = fmt.Errorf("%s answers %s: %s", address, response.Status, strings.Join(failed, "; "))
	}
	return response.StatusCode, err
}
