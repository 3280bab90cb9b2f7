package lab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mustNodes(t *testing.T, names ...string) []Node {
	t.Helper()
	nodes, err := ParseNodes(names...)
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

func TestParseNodesSortsAndDescribes(t *testing.T) {
	var got []string
	for _, n := range mustNodes(t, "vm1", "w10", "w3", "cp2", "w2", "w3") {
		got = append(got, fmt.Sprintln(n.Name, n.Address(), n.Engine(), n.ControlPlane(), n.Guest()))
	}
	want := []string{
		"cp2 10.99.0.12 containerd true false\n",
		"w2 10.99.0.102 docker false false\n",
		"w3 10.99.0.103 crio false false\n",
		"w10 10.99.0.110 containerd false false\n",
		"vm1 10.99.0.201 containerd false true\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParseNodesRefusesOtherNames(t *testing.T) {
	for _, name := range []string{"", "cp0", "cp10", "w0", "w01", "w100", "vm3", "W1", "w1\n", "../w1"} {
		if _, err := ParseNodes("cp1", name); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", name)) {
			t.Errorf("%q: got %v, want an error that quotes it", name, err)
		}
	}
}

func TestNoTwoNodesShareAnAddress(t *testing.T) {
	names := []string{GuestName}
	for i := 1; i <= 99; i++ {
		names = append(names, fmt.Sprint("w", i), fmt.Sprint("cp", i%9+1))
	}
	seen := map[string]bool{Gateway: true}
	for _, node := range mustNodes(t, names...) {
		seen[node.Address()], seen[node.mac()] = true, true
	}
	if want := 1 + 2*(1+99+9); len(seen) != want {
		t.Errorf("got %d distinct addresses, want %d", len(seen), want)
	}
}
