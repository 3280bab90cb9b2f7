package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/internal/lab/image"
)

// Addresses on the lab's network, which exists only in the lab's namespace.
const (
	Gateway      = subnet + "1"
	MirrorHost   = Gateway + ":8080"
	RegistryHost = Gateway + ":5000"
	Gateway6     = subnet6 + "1"

	subnet, subnet6 = "10.99.0.", "fd00:99::"
)

// These nodes have a kernel of their own. The first boots through GRUB, and the second through UEFI and systemd-boot.
const GuestName, UEFIGuestName = "vm1", "vm2"

var nodeName = regexp.MustCompile(`^(cp[1-9]|w[1-9][0-9]?|vm[12])$`)

// hostBase is what a node's number is added to for its address, by the letters of its name.
var hostBase = map[string]int{"cp": 10, "w": 100, "vm": 200}

// Node is a lab machine. Everything about it follows from its name.
type Node struct {
	Name string
	// host is the last byte of its addresses.
	host int
}

// ParseNodes returns the named nodes in address order, each once.
func ParseNodes(names ...string) ([]Node, error) {
	var nodes []Node
	for _, name := range names {
		letters := strings.TrimRight(name, "0123456789")
		number, err := strconv.Atoi(name[len(letters):])
		if err != nil || !nodeName.MatchString(name) {
			return nil, fmt.Errorf("no node can be named %q: use cp1 to cp9, w1 to w99, vm1 or vm2", name)
		}
		nodes = append(nodes, Node{Name: name, host: hostBase[letters] + number})
	}
	slices.SortFunc(nodes, func(a, b Node) int { return a.host - b.host })
	return slices.Compact(nodes), nil
}

// DefaultNodes names the nodes of the default cluster.
func DefaultNodes(crio bool) []string {
	if crio {
		return []string{"cp1", "w1", "w2", "w3"}
	}
	return []string{"cp1", "w1", "w2"}
}

// Address is the node's IPv4 address.
func (n Node) Address() string { return subnet + strconv.Itoa(n.host) }

// Address6 is a container node's IPv6 address, which ends in the same digits.
func (n Node) Address6() string { return subnet6 + strconv.Itoa(n.host) }

// ControlPlane says whether the lab's inventory makes the node a control plane.
func (n Node) ControlPlane() bool { return n.Name[0] == 'c' }

// Guest says whether the node is a QEMU guest.
func (n Node) Guest() bool { return n.Name[0] == 'v' }

func (n Node) bootloader() image.Bootloader {
	if n.Name == UEFIGuestName {
		return image.SystemdBoot
	}
	return image.GRUB
}

// Engine is the engine that the lab's inventory gives the node.
func (n Node) Engine() string {
	switch n.Name {
	case "w2":
		return "docker"
	case "w3":
		return "crio"
	}
	return "containerd"
}

// mac is fixed so that neighbours' ARP entries stay right across a reboot.
func (n Node) mac() string { return fmt.Sprintf("52:54:00:99:00:%02x", n.host) }
