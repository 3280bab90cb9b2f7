package driver

import "regexp"

// Data is what an engine writes by itself, so that no ledger knows it.
type Data struct {
	// Dirs are all that it fills, and Store is the one with its containers and images.
	Dirs  []string
	Store string
	// Stored maps directories to the patterns of its files there. A store cannot be divided: they go or stay together.
	Stored map[string][]string
	// ForKubernetes is the same for files that only Kubernetes has a use for. Sockets go from any directory.
	ForKubernetes map[string][]string
	Sockets       []string
	// Subdirectories go once they are empty. Each comes before its parent.
	Subdirectories []string
	// Components are the catalogue's programs that stay when the engine stays whole.
	Components []string
	// PodChains is a pattern for the firewall chains that it makes for pods.
	PodChains string
	// Network is the one that it makes for its other containers, if any.
	Network *Network
}

// Network goes only when its engine does.
type Network struct {
	Link string
	// Rules are those in the built-in chains, besides the jumps to Chains.
	Chains, Rules *regexp.Regexp
	// OperatorsChain is one of Chains that is made for the operator's own rules.
	OperatorsChain string
}

// Removal is what a reset does about the engines. Each driver's Judge adds its part.
type Removal struct {
	// Packages are those that Pinion installed, and HeldNothing tells the directories that it began.
	Packages    []string
	HeldNothing func(dir string) bool
	// Running are the units that run again afterwards. At first they are those that ran before Pinion.
	Running []string

	// Kept says, by engine, why its store stays. Whole is true where its programs stay too.
	Kept  map[string]string
	Whole map[string]bool
	// Holds lists what is not Kubernetes' in an engine that another may run on.
	Holds map[string][]string
	// Stop are the units to stop, in order, unless they are Running.
	Stop []string
	// Networks are those of the engines that go.
	Networks []*Network
	// PackagesFor is the title of an engine that stays, and so keeps the packages that came with it.
	PackagesFor string
}

// LastAnswer names the state in which Judge may keep an engine's answer, for a reset that finishes one which had stopped it.
func LastAnswer(engine string) string { return "reset-" + engine }
