package helm

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestAnyFixedValueFitsALabel(t *testing.T) {
	for value, whole := range map[string]bool{"10.233.64.0/18": true, "fd85:ee78:d8a6:8607::1:0/112": true, "::/0": false, strings.Repeat("pool", 20): false} {
		label := toLabel.Replace(Recorded(value))
		if faults := validation.IsValidLabelValue(label); len(faults) > 0 || fromLabel.Replace(label) != Recorded(value) || (Recorded(value) == value) != whole {
			t.Errorf("%s gives %s: %v", value, label, faults)
		}
	}
}
