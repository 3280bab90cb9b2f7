package staticpod

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pinion/pkg/host/hosttest"
)

func TestAComponentsOwnWordsAreFoundInEachEnginesLog(t *testing.T) {
	const complaint = "Error: unknown flag: --event-tll"
	for _, format := range []string{"2026-01-01T00:00:00Z stderr F %s\n", `{"log":"%s\n","stream":"stderr"}` + "\n"} {
		usage := strings.Repeat(fmt.Sprintf(format, "      --some-flag string"), 20000)
		h := hosttest.New(t, map[string]string{Path("kube-apiserver"): "spec: {containers: [{image: api}]}",
			"/var/log/pods/kube-system_kube-apiserver-cp1_uid/kube-apiserver/1.log": usage + fmt.Sprintf(format, complaint) + usage[:len(usage)/200]})
		if err := Explain(h, os.ErrDeadlineExceeded); !strings.HasSuffix(err.Error(), "the log of kube-apiserver ends:\n"+complaint) {
			t.Errorf("got %.500v", err)
		}
	}
}
