package controller

import (
	"strings"
	"testing"
)

func TestAReasonMayHaveSeveralLines(t *testing.T) {
	var out strings.Builder
	if status := Modules.Main([]string{"stop", "-"}, strings.NewReader(`{"reason": "one\ntwo"}`), &out); status != 1 || !strings.Contains(out.String(), `"msg":"one\ntwo"`) {
		t.Errorf("status %d: %s", status, &out)
	}
}
