package settings

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/change"
	"pinion/pkg/base/decode"
	"pinion/pkg/config/kubespray"
)

// Respelling is a scalar that was not read as it was written, such as 010 as 8 or yes as true.
type Respelling struct {
	// Keys lead to it through the variable's maps. IsKey says that it is itself a key of the last of those.
	Keys    []string `json:"keys"`
	IsKey   bool     `json:"is_key"`
	Written string   `json:"written"`
	Read    string   `json:"read"`
	// Source is a file and a line.
	Source string `json:"source"`
	// Name is the key that it was written under, and Vaulted says that its file is encrypted.
	Name    string `json:"name"`
	Vaulted bool   `json:"vaulted"`
}

var (
	leadingZero = regexp.MustCompile(`^[-+]?0\d+$`)
	// fraction is a flag's value that is surely a number. 1.30 may be a version.
	fraction = regexp.MustCompile(`^0\.\d+$`)
)

// refuseRespellings reports whether a value has lost something of what the operator wrote.
func (n *loadedHost) refuseRespellings(v Variable, value any) (refused bool) {
	all := slices.Clone(n.vars.Respelled[v.Name])
	for _, a := range kubespray.Aliases {
		if a.Variable == v.Name && a.AppliesTo(n.host.ControlPlane) {
			all = append(all, n.vars.Respelled[a.Name]...)
		}
	}
	var document yaml.Node
	if text, isText := value.(string); isText && v.Type != reflect.TypeFor[string]() && decode.Structured(decode.Trim(text)) != any(decode.Trim(text)) && yaml.Unmarshal([]byte(text), &document) == nil {
		all = append(all, respellingsIn(&document, nil)...)
	}
	for _, r := range all {
		if bad := r.judge(v); bad != nil {
			n.report.refuse(v.Name, bad.Message, bad.Fix)
			refused = true
		}
	}
	return refused
}

// respellingsIn covers the YAML that Pinion reads out of text itself.
func respellingsIn(node *yaml.Node, keys []string) (found []Respelling) {
	var value any
	if node.Kind == yaml.ScalarNode && node.Decode(&value) == nil && value != nil && fmt.Sprint(value) != node.Value {
		return []Respelling{{Keys: keys, Written: node.Value, Read: fmt.Sprint(value)}}
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			found = append(found, respellingsIn(child, append(slices.Clip(keys), node.Content[i-1].Value))...)
			continue
		}
		for _, r := range respellingsIn(child, keys) {
			r.IsKey = r.IsKey || node.Kind == yaml.MappingNode
			found = append(found, r)
		}
	}
	return found
}

// judge returns nil where the value means what its text says.
func (r Respelling) judge(v Variable) *decode.Mistake {
	slot, tag := slotAt(v.Type, v.field.Tag, r.Keys)
	if r.IsKey && slot.Kind() == reflect.Map {
		slot, tag = slot.Key(), ""
	}
	decimal, _ := strconv.Atoi(r.Written)
	amount := tag.Get("format") == "quantity" || v.Name == "eviction_hard" ||
		strings.HasSuffix(v.Name, "_extra_args") && fraction.MatchString(r.Written)
	var fix string
	switch {
	case slot.Kind() == reflect.Bool, len(decode.Choices(tag)) > 0, tag.Get("format") == "version":
		// These take few values, and decode has better advice on any other.
	case slot.Kind() == reflect.String && !amount:
		// A flag takes False as it takes false. A label does not.
		if !strings.EqualFold(r.Written, r.Read) || tag.Get("format") == "label" {
			fix = fmt.Sprintf("write %q with its quotes, or %q if that is what you mean", r.Written, r.Read)
		}
	case leadingZero.MatchString(r.Written) && strconv.Itoa(decimal) != r.Read:
		// A file's mode is octal on purpose.
		if len(r.Keys) == 0 || !strings.HasSuffix(strings.ToLower(r.Keys[len(r.Keys)-1]), "mode") {
			fix = fmt.Sprintf("write %d without a leading zero, which makes a number octal", decimal)
		}
	case strings.Contains(r.Written, ":") && slot != reflect.TypeFor[Duration]():
		fix = fmt.Sprintf("write %q with its quotes, or %s if that is what you mean", r.Written, r.Read)
	}
	where := ""
	if r.Source != "" {
		where = " in " + r.Source
	}
	switch {
	case fix == "":
		return nil
	case v.Secret, r.Vaulted, change.HoldsSecret(r.Name + "=x"), change.HoldsSecret(strings.Join(r.Keys, ".") + "=x"):
		return &decode.Mistake{Message: "a value" + where + " is not read as the text that was written", Fix: "put it in quotes"}
	}
	return &decode.Mistake{Message: strings.Join(append(slices.Clip(r.Keys), fmt.Sprintf("%s%s is read as %s", r.Written, where, r.Read)), ": "), Fix: fix}
}

// slotAt returns the type that the keys lead to within a variable, and its tag. Lists take no key.
func slotAt(slot reflect.Type, tag reflect.StructTag, keys []string) (reflect.Type, reflect.StructTag) {
	switch {
	case slot.Kind() == reflect.Pointer, slot.Kind() == reflect.Slice:
		return slotAt(slot.Elem(), tag, keys)
	case len(keys) == 0:
	case slot.Kind() == reflect.Map:
		return slotAt(slot.Elem(), tag, keys[1:])
	case slot.Kind() == reflect.Struct:
		for _, f := range reflect.VisibleFields(slot) {
			if decode.Name(f) == keys[0] {
				return slotAt(f.Type, f.Tag, keys[1:])
			}
		}
	}
	return slot, tag
}
