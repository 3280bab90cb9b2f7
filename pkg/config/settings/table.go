package settings

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"pinion/pkg/base/decode"
)

// Scopes within which hosts must agree on a variable.
const (
	ScopeHost    = "host"
	ScopeEngine  = "engine"
	ScopeCluster = "cluster"
	ScopeRun     = "run"
	// These two are read on the control planes, or on etcd's hosts, and hold for the whole cluster.
	ScopeControlPlane = "control plane"
	ScopeEtcd         = "etcd"
)

// Variable is one row of the table.
type Variable struct {
	Name string
	// Section is the name of the struct that declares it.
	Section string
	Doc     string
	// Default is the value as one would type it, or empty for the type's zero value.
	Default string
	Scope   string
	// Fixed is the variable's name in kubeadm's config, if it cannot change once the cluster is built.
	Fixed string
	// To is empty unless the variable is a tuning.
	To string
	// When lists the switches without which the variable is not read: its sections' and its own.
	When    string
	Choices []string
	Secret  bool
	Type    reflect.Type

	field reflect.StructField
}

// Variables returns the table: Host's variables, the cluster's among them, then Run's, as they are declared.
var Variables = sync.OnceValue(func() []Variable {
	return append(declared(reflect.TypeFor[Host](), nil, ScopeHost, ""), declared(reflect.TypeFor[Run](), nil, ScopeRun, "")...)
})

// declared lists the variables of a section and of those that it embeds. index leads to the section.
func declared(section reflect.Type, index []int, scope, when string) (rows []Variable) {
	if section == reflect.TypeFor[Cluster]() {
		scope = ScopeCluster
	}
	for f := range section.Fields() {
		f.Index = slices.Concat(index, f.Index)
		if f.Anonymous {
			rows = append(rows, declared(f.Type, f.Index, cmp.Or(f.Tag.Get("scope"), scope), strings.TrimSpace(when+" "+f.Tag.Get("when")))...)
		} else if doc := f.Tag.Get("doc"); doc != "" {
			rows = append(rows, Variable{
				Name: decode.Name(f), Section: section.Name(), Doc: doc, Default: decode.DefaultText(f.Tag), Type: f.Type, field: f,
				Scope: cmp.Or(f.Tag.Get("scope"), scope), Fixed: f.Tag.Get("fixed"), To: f.Tag.Get("to"), When: strings.TrimSpace(when + " " + f.Tag.Get("when")),
				Choices: decode.Choices(f.Tag), Secret: f.Tag.Get("secret") != "",
			})
		}
	}
	return rows
}

// in returns the variable's field among one host's settings.
func (v Variable) in(h *Host, run *Run) reflect.Value {
	if v.Scope == ScopeRun {
		return reflect.ValueOf(run).Elem().FieldByIndex(v.field.Index)
	}
	return reflect.ValueOf(h).Elem().FieldByIndex(v.field.Index)
}

func (v Variable) isTheClusters() bool {
	return v.Scope == ScopeCluster || v.Scope == ScopeControlPlane || v.Scope == ScopeEtcd
}

var byName = sync.OnceValue(func() map[string]Variable {
	table := map[string]Variable{}
	for _, v := range Variables() {
		table[v.Name] = v
	}
	return table
})

// IsList is true of a variable that takes several items.
func (v Variable) IsList() bool { return v.Type.Kind() == reflect.Slice }

// Value returns a variable's, as JSON would give it.
func (h Host) Value(name string) (value any) {
	if v, known := byName()[name]; known && v.Scope != ScopeRun {
		text, _ := json.Marshal(v.in(&h, nil).Interface()) // Settings travel as JSON.
		_ = decode.JSON(text, &value)
	}
	return value
}

// isRead reports whether the variable's switches are on.
func (v Variable) isRead(h *Host) bool {
	for condition := range strings.FieldsSeq(v.When) {
		name, value, isChoice := strings.Cut(condition, "=")
		if slot := byName()[name].in(h, nil); isChoice && slot.String() != value || !isChoice && !slot.Bool() {
			return false
		}
	}
	return true
}

// isOptional is true of a variable that Pinion can leave out of an adopted cluster, and that leaves no trace while unset.
func (v Variable) isOptional() bool { return v.To != "" || v.When != "" || v.onlyBuilds() }

// onlyBuilds is true of a variable that no adopted cluster needs, so that no value keeps one from being adopted.
func (v Variable) onlyBuilds() bool { return v.field.Tag.Get("only") == "builds" }

// isClusterSecret is true of a variable that only the modules on the cluster are sent.
func (v Variable) isClusterSecret() bool {
	return v.isTheClusters() && v.Secret && !v.isServersSecret()
}

// isServersSecret is true of one that the control planes are sent too, for the API server.
func (v Variable) isServersSecret() bool {
	return v.Secret && (v.Section == "Access" || v.Section == "Auditing")
}
