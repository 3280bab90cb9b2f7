// Package attachment reads the networks that a pod asks Multus for and those that it got.
package attachment

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
)

// The annotations through which pods, definitions and Multus talk.
const (
	NetworksKey       = "k8s.v1.cni.cncf.io/networks"
	DefaultNetworkKey = "v1.multus-cni.io/default-network"
	StatusKey         = "k8s.v1.cni.cncf.io/network-status"
	ResourceNameKey   = "k8s.v1.cni.cncf.io/resourceName"
)

// Request is one attachment that a pod asks for.
type Request struct {
	Namespace string
	Name      string
	// Interface is the name asked for, or else the one that Multus gives by position.
	Interface string
}

// Network is the definition's namespace and name, as Multus reports them.
func (r Request) Network() string { return r.Namespace + "/" + r.Name }

// String is the request in the annotation's short form.
func (r Request) String() string { return r.Network() + "@" + r.Interface }

// element is one entry of the annotation's JSON form.
type element struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Interface string `json:"interface"`
	// InterfaceRequest is the spelling from before Multus 3.2, which it still honours.
	InterfaceRequest string   `json:"interfaceRequest"`
	IPs              []string `json:"ips"`
	MAC              string   `json:"mac"`
	InfinibandGUID   string   `json:"infiniband-guid"`
	DefaultRoute     []net.IP `json:"default-route"`
}

// maxInterfaceName is the kernel's IFNAMSIZ less the terminating zero.
const maxInterfaceName = 15

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)

// Parse reads the value of the networks annotation, in either form, on a pod in the given namespace.
// It refuses what would make Multus fail the pod.
func Parse(annotation, namespace string) ([]Request, error) {
	if annotation == "" {
		return nil, nil
	}
	elements, err := split(annotation)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{"eth0": true, "lo": true}
	requests := make([]Request, 0, len(elements))
	for i, e := range elements {
		r := Request{
			Namespace: cmp.Or(e.Namespace, namespace),
			Name:      e.Name,
			Interface: cmp.Or(e.Interface, e.InterfaceRequest, fmt.Sprintf("net%d", i+1)),
		}
		if err := errors.Join(e.validate(), ValidateInterface(r.Interface)); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		if taken[r.Interface] {
			return nil, fmt.Errorf("entry %d: the interface name %q is already in use", i+1, r.Interface)
		}
		taken[r.Interface] = true
		requests = append(requests, r)
	}
	return requests, nil
}

// ValidateInterface refuses a name that the kernel would not give to a link.
func ValidateInterface(name string) error {
	if name == "" || name == "." || name == ".." || len(name) > maxInterfaceName || strings.ContainsAny(name, "/: \t\n\v\f\r") {
		return fmt.Errorf("%q is not an interface name: it takes 1 to %d bytes, with no slash, colon or space", name, maxInterfaceName)
	}
	return nil
}

func split(annotation string) ([]element, error) {
	var elements []element
	if strings.ContainsAny(annotation, `[{"`) {
		if err := json.Unmarshal([]byte(annotation), &elements); err != nil {
			return nil, fmt.Errorf("not a JSON list of networks: %w", err)
		}
		return elements, nil
	}
	for item := range strings.SplitSeq(annotation, ",") {
		e, err := parseShort(item)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", len(elements)+1, err)
		}
		elements = append(elements, e)
	}
	return elements, nil
}

func parseShort(item string) (element, error) {
	if strings.Count(item, "/") > 1 || strings.Count(item, "@") > 1 {
		return element{}, fmt.Errorf("%q is not of the form [namespace/]name[@interface]", item)
	}
	namespace, rest, qualified := strings.Cut(item, "/")
	if !qualified {
		namespace, rest = "", item
	}
	name, link, _ := strings.Cut(rest, "@")
	e := element{Namespace: strings.TrimSpace(namespace), Name: strings.TrimSpace(name), Interface: strings.TrimSpace(link)}
	for _, part := range []string{e.Namespace, e.Name} {
		if part != "" && !dnsLabel.MatchString(part) {
			return element{}, fmt.Errorf("%q is not a lower-case DNS label; a name with a dot needs the JSON form", part)
		}
	}
	return e, nil
}

func (e element) validate() error {
	if e.Name == "" {
		return errors.New("it names no network")
	}
	for _, address := range []string{e.MAC, e.InfinibandGUID} {
		if _, err := net.ParseMAC(address); address != "" && err != nil {
			return fmt.Errorf("%q is not a hardware address", address)
		}
	}
	for _, ip := range e.IPs {
		if _, _, err := net.ParseCIDR(ip); err != nil && net.ParseIP(ip) == nil {
			return fmt.Errorf("%q is not an IP address", ip)
		}
	}
	return nil
}
