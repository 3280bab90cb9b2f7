package apiclient

import (
	"encoding/base64"
	"fmt"
	"reflect"

	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// holds reports whether live has every value of want. The server adds defaults, drops empty values,
// and rewrites quantities and stringData; none of that is a difference.
func holds(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range want {
			have := fields[key]
			if key == "stringData" && want["kind"] == "Secret" {
				have = decoded(fields["data"])
			}
			if (key == "requests" || key == "limits") && sameQuantities(have, value) {
				continue
			}
			if !holds(have, value) {
				return false
			}
		}
		return true
	case []any:
		// Admission and other managers may add items, so want's need only appear in order.
		items, _ := live.([]any)
		for _, item := range items {
			if len(want) > 0 && holds(item, want[0]) {
				want = want[1:]
			}
		}
		return len(want) == 0
	}
	if live == nil {
		return reflect.ValueOf(want).IsZero()
	}
	return live == want
}

func sameQuantities(live, want any) bool {
	have, _ := live.(map[string]any)
	wanted, ok := want.(map[string]any)
	for name, value := range wanted {
		a, errA := apiresource.ParseQuantity(fmt.Sprint(have[name]))
		b, errB := apiresource.ParseQuantity(fmt.Sprint(value))
		ok = ok && errA == nil && errB == nil && a.Equal(b)
	}
	return ok
}

func decoded(data any) map[string]any {
	fields, _ := data.(map[string]any)
	texts := map[string]any{}
	for key, value := range fields {
		raw, _ := base64.StdEncoding.DecodeString(fmt.Sprint(value))
		texts[key] = string(raw)
	}
	return texts
}

// project cuts live down to the fields of want, so that a diff does not drown in the server's defaults.
func project(live, want any) any {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		kept := map[string]any{}
		for key, value := range want {
			if have, ok := fields[key]; ok {
				kept[key] = project(have, value)
			} else if holds(nil, value) {
				kept[key] = value
			}
		}
		return kept
	case []any:
		items, _ := live.([]any)
		kept := append([]any{}, items...)
		for i := range min(len(items), len(want)) {
			kept[i] = project(items[i], want[i])
		}
		return kept
	}
	return live
}

func show(object *unstructured.Unstructured, content any) string {
	if object.GetKind() == "Secret" {
		return "" // No diff shows a secret, or a digest of one.
	}
	text, err := yaml.Marshal(content)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
