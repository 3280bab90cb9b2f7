package etcdclient

import (
	"strings"
	"testing"
)

func TestQuorumIsProtected(t *testing.T) {
	// Capitals are healthy members.
	for members, allowed := range map[string]bool{"ABC": true, "aBC": true, "AbC": false, "AB": true, "Ab": false, "A": false, "ABCDe": true, "ABCde": false} {
		var list []Member
		for _, letter := range strings.Split(members, "") {
			list = append(list, Member{Name: strings.ToLower(letter), Healthy: letter == strings.ToUpper(letter)})
		}
		if err := CheckRemoval(list, "a"); (err == nil) != allowed {
			t.Errorf("removing a from %s gave %v", members, err)
		}
	}
}
