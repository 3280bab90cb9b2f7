package wait

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestAWaitSaysWhatItWaitsForWhileItWaits(t *testing.T) {
	var progress Progress
	var during, brief string
	probes := 0
	err := For(progress.Watch(t.Context()), "the nodes", time.Hour, func(context.Context) error {
		if probes++; probes == 1 {
			return errors.Join(errors.New("w1 is not Ready"), errors.New("w2 offers no core"))
		}
		during, brief = progress.Describe(0), progress.Describe(time.Hour)
		return nil
	})
	if err != nil || !strings.HasPrefix(during, "waiting for the nodes (") || !strings.HasSuffix(during, "): w1 is not Ready; w2 offers no core\n") {
		t.Errorf("it said %q, and ended with %v", during, err)
	}
	if after := progress.Describe(0); brief != "" || after != "" {
		t.Errorf("a brief wait is described as %q, and one that has ended as %q", brief, after)
	}
}
