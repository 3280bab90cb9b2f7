package plan

// Actions, one a playbook.
const (
	Install  = "install"
	Scale    = "scale"
	Upgrade  = "upgrade"
	Migrate  = "migrate"
	Reboot   = "reboot"
	Renew    = "renew"
	Rotate   = "rotate"
	Verify   = "verify"
	Remove   = "remove"
	Reset    = "reset"
	Backup   = "backup"
	Restore  = "restore"
	Takeover = "takeover"
	Latency  = "latency"
)

// Actions says what each playbook does. Nothing else compares an action's name.
var Actions = map[string]Action{
	Install:  {SetsUp: true, AddsNodes: true, StartsCluster: true, check: (*planner).checkSetup},
	Scale:    {SetsUp: true, AddsNodes: true, actsOn: newNodes, check: (*planner).checkSetup},
	Upgrade:  {SetsUp: true, Upgrades: true, batch: "20%", check: (*planner).checkSetup},
	Migrate:  {SetsUp: true, Migrates: true, check: (*planner).checkSetup},
	Reboot:   {SetsUp: true, Reboots: true, check: (*planner).checkSetup},
	Takeover: {SetsUp: true, TakesOver: true, check: (*planner).checkTakeover},
	Renew:    {actsOn: controlPlanes, asks: ifReady, endsExpiry: true, check: (*planner).checkOwnControlPlanes},
	Rotate:   {Rotates: true, actsOn: controlPlanes, check: (*planner).checkRotation},
	Verify:   {readOnly: true},
	Latency:  {actsOn: pinningNodes, readOnly: true, check: (*planner).checkLatency},
	Backup:   {actsOn: apiHost, readOnly: true},
	Remove: {Removes: true, check: (*planner).checkRemoval,
		loses: "Their pods are evicted, and their Nodes deleted"},
	Reset: {Wipes: true, asks: ifReady, anyState: true, endsExpiry: true, check: (*planner).checkReset,
		loses: "A host that Pinion built loses its pods, and a control plane also etcd's data"},
	Restore: {Restores: true, actsOn: controlPlanes, asks: never, anyState: true, check: (*planner).checkOwnControlPlanes,
		loses: "Every object that is newer than the backup is lost"},
}

// Action is what a run may do, and what it must check first.
type Action struct {
	// SetsUp brings hosts to their settings. AddsNodes also takes bare hosts, and StartsCluster needs no cluster.
	SetsUp, AddsNodes, StartsCluster bool
	// These allow a setup to change versions, to change the engine, and to reboot whether or not that is needed.
	Upgrades, Migrates, Reboots bool
	// Removes takes the request's targets out of the cluster, Wipes undoes Pinion's work on the hosts, and Restores
	// replaces etcd's data.
	Removes, Wipes, Restores bool
	// Rotates gives Secrets a new key, and TakesOver makes another installer's hosts and objects Pinion's.
	Rotates, TakesOver bool

	actsOn hostChoice
	asks   asking
	// anyState takes hosts as they are: bare, half restored or without a control plane.
	anyState bool
	// readOnly needs no lock, and endsExpiry no warning of certificates that expire.
	readOnly, endsExpiry bool
	check                func(*planner)
	// batch is how many workers are drained at once while serial is unset, if that is not one.
	batch string
	// loses tells the operator what a yes costs.
	loses string
}

// hostChoice narrows the hosts of a run. The zero value takes them all.
type hostChoice int

const (
	newNodes hostChoice = iota + 1
	controlPlanes
	apiHost
	pinningNodes
)

// asking says when a run reads the cluster before it acts. The zero value is always.
type asking int

const (
	ifReady asking = iota + 1
	never
)

// Does returns what the run may do.
func (p Plan) Does() Action { return Actions[p.Action] }

// Does returns what the run may do.
func (o Orders) Does() Action { return Actions[o.Action] }
