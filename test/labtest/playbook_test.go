package labtest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseRecapTakesTheLastOne(t *testing.T) {
	const output = `
PLAY RECAP *********************************************************************
old                        : ok=1    changed=1    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0

ok: [cp1] => {"msg": "w9 : ok=9"}
PLAY RECAP *********************************************************************
cp1                        : ok=12   changed=2    unreachable=3    failed=4    skipped=5    rescued=6    ignored=7
w1                         : ok=1    changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0
`
	want := map[string]Recap{"cp1": {12, 2, 3, 4, 5, 6, 7}, "w1": {OK: 1}}
	if diff := cmp.Diff(want, parseRecap(output)); diff != "" {
		t.Error(diff)
	}
}
