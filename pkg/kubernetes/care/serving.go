package care

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/parallel"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
)

// kubeletsMap has each Node's addresses as the inventory gives them, parted by commas. A Node's own status proves nothing: its kubelet writes that.
const kubeletsMap = "pinion-kubelets"

func readKubelets(h *host.Host) (map[string]string, error) {
	text, err := h.QueryCommand(kubeadm.KubectlCommand(nil, "get", "configmap", kubeletsMap, "--ignore-not-found", "--output=jsonpath={.data}"))
	addresses := map[string]string{}
	if err == nil && strings.TrimSpace(text) != "" {
		err = json.Unmarshal([]byte(text), &addresses)
	}
	return addresses, err
}

// ListKubelets records the kubelets whose requests are approved. One whose address is "" keeps that on record.
func ListKubelets(h *host.Host, addresses map[string]string) error {
	before, err := readKubelets(h)
	wanted := map[string]string{}
	for node, address := range addresses {
		if address = cmp.Or(address, before[node]); address != "" {
			wanted[node] = address
		}
	}
	if err != nil || maps.Equal(before, wanted) {
		return err
	}
	object, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]string{"name": kubeletsMap}, "data": wanted})
	return h.RunCommand(kubeadm.KubectlCommand(object, "apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=-"))
}

type request struct {
	Metadata struct{ Name string }
	Spec     struct {
		Request  []byte
		Username string
	}
	Status struct{ Conditions []any }
}

// check returns nil for a kubelet that asks for no more than its own name and address.
func (r request) check(addresses map[string]string) error {
	node, isNode := strings.CutPrefix(r.Spec.Username, "system:node:")
	block, _ := pem.Decode(r.Spec.Request)
	if !isNode || addresses[node] == "" || block == nil {
		return fmt.Errorf("%s is no kubelet of the inventory", r.Spec.Username)
	}
	asked, err := x509.ParseCertificateRequest(block.Bytes)
	switch {
	case err != nil:
		return err
	case asked.Subject.CommonName != r.Spec.Username, len(asked.EmailAddresses)+len(asked.URIs) > 0,
		slices.ContainsFunc(asked.DNSNames, func(name string) bool { return name != node }),
		slices.ContainsFunc(asked.IPAddresses, func(ip net.IP) bool { return !slices.Contains(strings.Split(addresses[node], ","), ip.String()) }):
		return fmt.Errorf("%s asks for %s, %v and %v, but its address is %s", node, asked.Subject.CommonName, asked.DNSNames, asked.IPAddresses, addresses[node])
	}
	return nil
}

// ApproveKubelets approves their open requests for a serving certificate. left says why any other stays open.
func ApproveKubelets(h *host.Host) (left, err error) {
	text, err := h.QueryCommand(kubeadm.KubectlCommand(nil, "get", "csr", "--field-selector=spec.signerName=kubernetes.io/kubelet-serving", "--output=json"))
	var list struct{ Items []request }
	if err := cmp.Or(err, json.Unmarshal([]byte(text), &list)); err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(list.Items, func(r request) bool { return len(r.Status.Conditions) > 0 })
	if len(open) == 0 {
		return nil, nil
	}
	addresses, err := readKubelets(h)
	if err != nil {
		return nil, err
	}
	var good []string
	for _, r := range open {
		if why := r.check(addresses); why != nil {
			left = errors.Join(left, fmt.Errorf("the request %s stays open: %w", r.Metadata.Name, why))
		} else {
			good = append(good, r.Metadata.Name)
		}
	}
	// kubectl sends five requests a second, and the command has a minute.
	for batch := range slices.Chunk(good, 100) {
		if err := h.RunCommand(kubeadm.KubectlCommand(nil, append([]string{"certificate", "approve", "--"}, batch...)...)); err != nil {
			return left, err
		}
	}
	return left, nil
}

// AwaitKubelets approves requests until the kubelets at these addresses serve a certificate of the cluster's CA.
func AwaitKubelets(h *host.Host, addresses map[string]string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(kubeadm.CAFile)))
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
	return h.Await("the kubelets' serving certificates", 5*time.Minute+time.Duration(len(addresses))*time.Second, func(ctx context.Context) error {
		unserved := parallel.Each(ctx, 32, slices.Sorted(maps.Keys(addresses)), func(ctx context.Context, node string) error {
			connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(strings.Split(addresses[node], ",")[0], "10250"))
			if err != nil {
				return fmt.Errorf("%s: %w", node, err)
			}
			_ = connection.Close()
			return nil
		})
		if unserved == nil {
			return nil
		}
		left, err := ApproveKubelets(h)
		return errors.Join(err, left, unserved)
	})
}
