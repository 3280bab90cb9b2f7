package formerunit

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/host/hosttest"
)

func TestOnlyWhatPinionsUnitLacksIsKept(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/systemd/system/a.service": "[Unit]\nDescription=a\nAfter=b\nRequiresMountsFor=/data\n[Service]\nExecStart=/a \\\n  $B\n" +
		"RestartSec=5\nType=notify\nLimitMEMLOCK=infinity\nEnvironment=\"KEY=swordfish\"\n[Install]\nWantedBy=c"})
	u := Unit{Name: "a.service", Usual: []string{"Type=notify"}}
	if found := u.Compare(h); len(found) != 3 || strings.Contains(fmt.Sprint(found), "swordfish") {
		t.Error(found)
	}
	err := u.Keep(h)
	if _, got, _ := strings.Cut(h.Text(u.dropIn()), "\n"); err != nil || got != "[Unit]\nRequiresMountsFor=/data\n[Service]\nLimitMEMLOCK=infinity\nEnvironment=\"KEY=swordfish\"" {
		t.Errorf("the drop-in has %q (%v)", got, err)
	}
}
