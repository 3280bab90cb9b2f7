package settings

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/kubespray"
)

// Input is the action plugin's answer to Want. Its numbers must be json.Number.
type Input struct {
	// Sources are the inventory's files and directories.
	Sources   []string            `json:"sources"`
	HostCount int                 `json:"host_count"`
	Groups    map[string][]string `json:"groups"`
	// GroupNames are all the inventory's groups.
	GroupNames []string `json:"group_names"`
	// Strays are the hosts that are in none of Want's groups.
	Strays []string            `json:"strays"`
	Hosts  map[string]HostVars `json:"hosts"`
	// InRun are the hosts inside --limit.
	InRun []string `json:"-"`
	// SocketDir is where Ansible keeps its shared SSH connections.
	SocketDir string `json:"-"`
}

// HostVars is what the inventory says about one host.
type HostVars struct {
	// Like names a host from which this one differs only in Values. The other fields are then empty.
	Like   string         `json:"like"`
	Values map[string]any `json:"values"`
	// Errors says why a variable could not be evaluated.
	Errors map[string]string `json:"errors"`
	// Respelled lists the places in each variable that Ansible did not read as they were written.
	Respelled    map[string][]Respelling `json:"respelled"`
	OtherNames   []string                `json:"other_names"`
	Groups       []string                `json:"groups"`
	AddedGroups  []string                `json:"added_groups"`
	InventoryDir string                  `json:"inventory_dir"`
}

// Loaded is a whole inventory, normalised.
type Loaded struct {
	Cluster  Cluster
	Hosts    map[string]Host
	Run      Run
	Warnings []string
	// NotHonoured has the fate, ignored or stops, of each variable that the inventory sets and Pinion does not apply.
	NotHonoured map[string]kubespray.Fate
	// Additions are what Ansible's own copy of the inventory lacks.
	Additions []Addition
}

// Load normalises and validates every node's variables, and returns all problems together.
func Load(in Input) (Loaded, problem.List) {
	out := Loaded{Hosts: map[string]Host{}, Run: DefaultRun()}
	var whole report
	if in.HostCount > MaxHosts {
		whole.refuse("", fmt.Sprintf("the inventory has %d hosts, and the limit is %d", in.HostCount, MaxHosts), "split it into several clusters")
		return out, whole.refusals
	}
	in.Hosts = unabridged(in.Hosts)
	inventory := readGroups(in, &whole)
	controlPlanes, workers := sets.New(inventory.ControlPlanes...), sets.New(inventory.Workers...)

	readOn := map[string][]string{ScopeControlPlane: inventory.ControlPlanes, ScopeEtcd: inventory.etcdHosts()}

	network := impliedNetwork(in.Hosts)

	var problems problem.List
	var nodes []*loadedHost
	for _, name := range inventory.Nodes {
		n := &loadedHost{host: Host{Name: name, ControlPlane: controlPlanes.Has(name), Worker: workers.Has(name), Etcd: slices.Contains(inventory.Etcd, name)}, vars: in.Hosts[name]}
		n.follow(readOn, in.Hosts)
		n.load(network)
		problems = append(problems, n.report.refusals.On(name)...)
		nodes = append(nodes, n)
	}
	all := slices.Clone(nodes)
	if len(nodes) > 0 {
		computeNoProxy(nodes)
		for _, name := range inventory.EtcdOnly {
			n := loadEtcdHost(name, in.Hosts[name], nodes[0].host)
			all, problems = append(all, n), append(problems, n.report.refusals.On(name)...)
		}
		checkScopes(all, readOn, &whole)
		checkTogether(all, &whole)
		linkPools(nodes, &whole)
		out.Cluster, out.Run = agreed(nodes), nodes[0].run
		out.Cluster.SeparateEtcd = inventory.separatesEtcd(out.Cluster)
		inventory.checkEtcd(out.Cluster, &whole)
		out.Cluster.checkRoom(len(nodes), &nodes[0].report, &whole)
		out.Cluster.gatherCalicoNodes(nodes, &whole)
		for _, n := range nodes {
			out.Cluster.Misspelt = ordered.Unique(out.Cluster.Misspelt, slices.DeleteFunc(n.report.meant, out.Cluster.IsSet))
		}
		out.Run.resolveFiles(&out.Cluster, in.Hosts[nodes[0].host.Name].InventoryDir, &whole)
	}
	for _, n := range all {
		if n.host.EtcdOnly() {
			n.host.EtcdTuning = out.Cluster.EtcdTuning // The nodes' copy has what follows from the given values.
		}
		n.host.SeparateEtcd = out.Cluster.SeparateEtcd
		n.host.AdoptOnly = slices.Concat(whole.adoptOnly, n.report.adoptOnly)
		n.host.keepNetworkUnlessNew()
		n.host.unset(func(v Variable) bool { return v.isClusterSecret() || v.isServersSecret() && !n.host.ControlPlane })
		out.Hosts[n.host.Name] = n.host
	}
	out.Additions = additions(in, inventory.Hosts(), &whole)
	inRun := sets.New(in.InRun...)
	if i := slices.IndexFunc(out.Additions, func(a Addition) bool { return a.SSHCommonArgs != "" && inRun.Has(a.Name) }); i >= 0 {
		inventory.FirstBehindBastion = []string{out.Additions[i].Name}
	}
	out.Run.Inventory = inventory
	out.Warnings, out.NotHonoured = warningLines(all, len(nodes), whole.warnings), notHonoured(all, &whole)
	return out, append(problems, whole.refusals...)
}

func unabridged(hosts map[string]HostVars) map[string]HostVars {
	whole := maps.Clone(hosts)
	for name, own := range hosts {
		if vars, found := hosts[own.Like]; found {
			vars.Values = maps.Clone(vars.Values)
			maps.Copy(vars.Values, own.Values)
			whole[name] = vars
		}
	}
	return whole
}

// loadedHost is one host's view of the settings, the run's controls included.
type loadedHost struct {
	host   Host
	run    Run
	vars   HostVars
	report report
}

func (n *loadedHost) load(network string) {
	h, vars, r := n.host, n.vars, &n.report
	decode.Defaults(&n.host)
	n.host.Groups, n.host.KubeNetworkPlugin, n.run = vars.Groups, network, DefaultRun()
	for _, a := range kubespray.Aliases {
		if reason, failed := vars.Errors[a.Name]; failed && a.AppliesTo(h.ControlPlane) {
			r.refusals = append(r.refusals, unevaluated(a.Name, reason, false))
		}
	}
	values := kubespray.ApplyAliases(vars.Values, h.ControlPlane)
	for _, v := range Variables() {
		n.read(v, values)
	}
	slices.Sort(n.host.Explicit)
	checkSpelling(vars.OtherNames, r)
	n.host.validate(vars, r)
	n.run.validate(r)
	n.host.checkForeign(vars, r)
}

func (n *loadedHost) read(v Variable, values map[string]any) {
	if !v.isRead(&n.host) {
		return
	}
	if reason, failed := n.vars.Errors[v.Name]; failed && v.isOptional() {
		n.report.cannotApply(unevaluated(v.Name, reason, v.Secret))
	} else if failed {
		n.report.refusals = append(n.report.refusals, unevaluated(v.Name, reason, v.Secret))
	} else if value, given := values[v.Name]; given && n.assign(v, value) {
		n.host.Explicit = append(n.host.Explicit, v.Name)
	}
}

// assign stores a value and reports whether it counts as set. After a mistake the default stays, so that one
// mistake is not reported again by later checks.
func (n *loadedHost) assign(v Variable, value any) bool {
	if v.isOptional() && kubespray.IsEmpty(value) {
		return false // Kubespray's own default for a list may be {}.
	}
	if text, isScalar := decode.Scalar(value); value == nil || (isScalar && text == "") {
		if v.Default != "" && slices.Contains(v.Choices, "none") {
			n.report.refuse(v.Name, "is empty, or a None or null that Ansible reads as empty", `give it a value, with "none" in quotes, or remove it`)
		}
		// Only free text can be empty on purpose.
		if value == nil || v.Type.Kind() != reflect.String || v.Choices != nil || v.field.Tag.Get("format") != "" {
			return false
		}
	}
	if items, isList := value.([]any); isList && v.field.Tag.Get("format") == "commas" {
		words := make([]string, len(items))
		for i, item := range items {
			words[i] = fmt.Sprint(item)
		}
		value = strings.Join(words, ",")
	}
	if n.refuseRespellings(v, value) {
		return false
	}
	slot := reflect.New(v.Type).Elem()
	if bad := decode.Value(slot, value, v.field.Tag); bad != nil && v.onlyBuilds() {
		n.report.stop(v.Name, bad.Message, bad.Fix)
		return false
	} else if bad != nil {
		n.report.refuse(v.Name, bad.Message, bad.Fix)
		return false
	}
	v.in(&n.host, &n.run).Set(slot)
	return true
}

var undefinedName = regexp.MustCompile(`'\w+' is undefined`)

// unevaluated describes a Jinja or vault error. Such an error may quote the value, so a secret's is cut down.
func unevaluated(variable, reason string, secret bool) problem.Problem {
	fix := "correct its Jinja, or mark text that is none !unsafe; facts cannot be used, since no host has been contacted"
	if strings.Contains(strings.ToLower(reason), "decrypt") || strings.Contains(reason, "vault secret") {
		reason, fix = "it is vaulted, and no vault password fits", "pass --ask-vault-pass or --vault-password-file"
	} else if name := undefinedName.FindString(reason); name != "" || secret {
		reason = cmp.Or(name, "its Jinja has an error")
	}
	return problem.Problem{Variable: variable, Message: fmt.Sprintf("cannot be evaluated: %.300s", strings.Join(strings.Fields(reason), " ")), Fix: fix}
}
