package cniconf

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// valueType is what plugins can read under some keys. A key means the same to every plugin that keys.go knows.
type valueType struct {
	name string
	fits func(value any) bool
	keys string
}

var valueTypes = []valueType{
	{"a whole number without quotes", isWhole, `mtu vlan vlanId vlanQoS id minID maxID bcqueuelen owner group txQLen markMasqBit table
		ingressRate ingressBurst egressRate egressBurst min_tx_rate max_tx_rate advmss priority scope
		leader_lease_duration leader_renew_deadline leader_retry_period sleep_for_race`},
	{"true or false without quotes", is[bool], `isGateway isDefaultGateway forceAddress ipMasq hairpinMode promiscMode preserveDefaultVlan
		macspoofchk enabledad disableContainerInterface portIsolation linkInContainer multiQueue promisc allmulti snat masqAll
		logToStderr namespaceIsolation retryDeleteOnError enable_overlapping_ranges`},
	{"true or false", func(v any) bool { return is[bool](v) || is[string](v) }, "disableCheck disableGC loadOnlyInlinedPlugins"},
	{`"on" or "off" in quotes`, is[string], "spoofchk trust"},
	{"a map", isMap, "ipam dns args runtimeConfig kubernetes logOptions"},
	{"a map of text in quotes", mapOf(is[string]), "sysctl"},
	{"a map of true or false", mapOf(is[bool]), "capabilities"},
	{"a list of text", listOf(is[string]), `cniVersions exclude nameservers search options conditionsV4 conditionsV6
		defaultNetworks systemNamespaces`},
	{"a list of maps", listOf(isMap), "plugins delegates vlanTrunk routes addresses ipRanges provide request"},
	{"a list of lists of maps", listOf(listOf(isMap)), "ranges"},
}

func typeOf(key string) valueType {
	for _, t := range valueTypes {
		if slices.Contains(strings.Fields(t.keys), key) {
			return t
		}
	}
	return valueType{name: "text in quotes", fits: is[string]}
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isMap(value any) bool { return asConfig(value) != nil }

func isWhole(value any) bool {
	number, ok := value.(json.Number)
	return ok && !strings.ContainsAny(string(number), ".eE")
}

func listOf(fits func(any) bool) func(any) bool {
	return func(value any) bool {
		items, ok := value.([]any)
		return ok && !slices.ContainsFunc(items, func(item any) bool { return !fits(item) })
	}
}

func mapOf(fits func(any) bool) func(any) bool {
	return func(value any) bool {
		return isMap(value) && listOf(fits)(slices.Collect(maps.Values(asConfig(value))))
	}
}
