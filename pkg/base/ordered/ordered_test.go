package ordered

import (
	"fmt"
	"testing"
)

func TestGroupsKeepTheirOrderAndNoEmptyValue(t *testing.T) {
	var g Groups[string, string]
	for _, pair := range [][2]string{{"z", "w2"}, {"m", ""}, {"a", "w1"}, {"z", ""}, {"m", ""}, {"z", "w1"}} {
		g.Add(pair[0], pair[1])
	}
	if got, want := fmt.Sprintf("%q", g), `{["z" "m" "a"] map["a":["w1"] "m":[] "z":["w2" "w1"]]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUniqueMergesAndLeavesItsListsAlone(t *testing.T) {
	first := []int{3, 1, 3}
	if got, want := fmt.Sprint(Unique(first, nil, []int{0, 1}), first), "[0 1 3] [3 1 3]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
