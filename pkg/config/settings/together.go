package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/change"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/kubespray"
)

// follow gives the host, for each variable that Kubespray reads only on others, what the first of those has.
func (n *loadedHost) follow(readOn map[string][]string, all map[string]HostVars) {
	own := n.vars
	n.vars.Values, n.vars.Errors, n.vars.Respelled = map[string]any{}, map[string]string{}, maps.Clone(own.Respelled)
	maps.Copy(n.vars.Values, own.Values)
	maps.Copy(n.vars.Errors, own.Errors)
	for _, v := range Variables() {
		hosts := readOn[v.Scope]
		if len(hosts) == 0 || slices.Contains(hosts, n.host.Name) {
			continue
		}
		first := all[hosts[0]]
		if _, failed := own.Errors[v.Name]; !failed && own.Values[v.Name] == nil && first.Values[v.Name] == nil {
			continue
		}
		if value, given := own.Values[v.Name]; given && first.Values[v.Name] == nil && !kubespray.IsEmpty(value) {
			n.report.ignore(v.Name, "Kubespray too reads it only on the hosts of the "+v.Scope)
		}
		// The first host reports what is wrong with its value.
		delete(n.vars.Errors, v.Name)
		delete(n.vars.Respelled, v.Name)
		n.vars.Values[v.Name] = first.Values[v.Name]
	}
}

// checkScopes refuses hosts that disagree on a variable that they must share.
func checkScopes(nodes []*loadedHost, readOn map[string][]string, r *report) {
	set := setOnAny(nodes)
	for _, v := range Variables() {
		// A value that no host sets can differ only through the one that it derives from, which is reported.
		if v.Scope == ScopeHost || !set.Has(v.Name) {
			continue
		}
		var peers ordered.Groups[string, *loadedHost]
		for _, n := range nodes {
			switch {
			case n.report.refused(v.Name), n.host.EtcdOnly() && v.Scope != ScopeEtcd, readOn[v.Scope] != nil && !slices.Contains(readOn[v.Scope], n.host.Name):
			case v.Scope != ScopeEngine:
				peers.Add("", n)
			case !n.report.refused("container_manager"):
				peers.Add(n.host.ContainerManager, n)
			}
		}
		for _, key := range peers.Keys {
			checkAgreement(v, peers.Of[key], r)
		}
	}
}

func setOnAny(nodes []*loadedHost) sets.Set[string] {
	set := sets.New[string]()
	for _, n := range nodes {
		set.Insert(n.host.Explicit...)
	}
	return set
}

// agreed returns the cluster's settings, of which every host has the same copy. What any host sets counts as set.
func agreed(nodes []*loadedHost) Cluster {
	c, set := nodes[0].host.Cluster, setOnAny(nodes)
	c.Explicit = nil
	for _, v := range Variables() {
		if v.isTheClusters() && set.Has(v.Name) {
			c.Explicit = append(c.Explicit, v.Name)
		}
	}
	slices.Sort(c.Explicit)
	return c
}

func checkAgreement(v Variable, peers []*loadedHost, r *report) {
	var holders ordered.Groups[string, string]
	for _, n := range peers {
		value := v.in(&n.host, &n.run)
		text, _ := json.Marshal(value.Interface())
		if kind := value.Kind(); value.IsZero() && kind == reflect.String || (kind == reflect.Map || kind == reflect.Slice) && value.Len() == 0 || string(text) == "null" {
			text = []byte("unset")
		}
		holders.Add(string(text), n.host.Name)
	}
	if len(holders.Keys) < 2 || !slices.ContainsFunc(peers, func(n *loadedHost) bool { return n.host.IsSet(v.Name) }) {
		return
	}
	var sides []string
	for i, text := range holders.Keys[:min(len(holders.Keys), 4)] {
		shown := text
		if v.Secret || len(text) > 60 || change.HoldsSecret(text) {
			shown = fmt.Sprintf("value %d", i+1)
		}
		sides = append(sides, shown+" on "+problem.Some(holders.Of[text]))
	}
	message, fix := "hosts must agree, but it is ", "set it once, in group_vars/k8s_cluster"
	if v.Scope == ScopeEngine {
		message = "hosts with the same container_manager must agree, but it is "
		fix = "set it once for each engine, beside container_manager"
	}
	if found := (problem.Problem{Variable: v.Name, Message: message + strings.Join(sides, " and "), Fix: fix}); v.isOptional() {
		r.cannotApply(found)
	} else {
		r.refusals = append(r.refusals, found)
	}
}

// checkTogether finds what is wrong only with several hosts at once.
func checkTogether(nodes []*loadedHost, r *report) {
	for _, unique := range []struct {
		variable string
		of       func(*Host) string
	}{
		{"kube_override_hostname", func(h *Host) string { return h.NodeName() }},
		{"ip", func(h *Host) string { return h.IP }},
		{"ip6", func(h *Host) string { return h.IP6 }},
		{"access_ip", func(h *Host) string { return h.AccessIP }},
	} {
		owners := map[string]string{}
		for _, n := range nodes {
			value := unique.of(&n.host)
			if first, taken := owners[value]; taken && value != "" {
				r.refusals = append(r.refusals, problem.Problem{
					Host: n.host.Name, Variable: unique.variable, Message: value + " is also " + first + "'s", Fix: "give each host its own",
				})
				continue
			}
			owners[value] = n.host.Name
		}
	}
}
