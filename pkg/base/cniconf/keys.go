package cniconf

import (
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/spelling"
)

// The keys that plugins read, as of the reference plugins 1.9, whereabouts 0.9, sriov-cni 2.10 and Multus 4.2.
// A plugin passes over any other key without a word.
const (
	listKeys   = "cniVersion cniVersions name plugins disableCheck disableGC loadOnlyInlinedPlugins"
	commonKeys = "cniVersion cniVersions name type capabilities ipam dns args runtimeConfig"

	hostLocalRange   = "subnet rangeStart rangeEnd gateway"
	whereaboutsRange = "range range_start range_end exclude"
)

var pluginKeys = map[string]string{
	"bridge": "bridge isGateway isDefaultGateway forceAddress ipMasq ipMasqBackend mtu hairpinMode promiscMode vlan vlanTrunk " +
		"preserveDefaultVlan macspoofchk enabledad disableContainerInterface portIsolation",
	"macvlan":     "master mode mtu mac linkInContainer bcqueuelen",
	"ipvlan":      "master mode mtu linkInContainer",
	"vlan":        "master vlanId mtu linkInContainer",
	"host-device": "device hwaddr kernelpath pciBusID",
	"ptp":         "ipMasq ipMasqBackend mtu",
	"tap":         "multiQueue mtu mac owner group selinuxContext bridge",
	"tuning":      "dataDir sysctl mac promisc mtu txQLen allmulti",
	"portmap":     "backend snat conditionsV4 conditionsV6 masqAll markMasqBit externalSetMarkChain",
	"bandwidth":   "ingressRate ingressBurst egressRate egressBurst",
	"firewall":    "backend iptablesAdminChainName firewalldZone ingressPolicy",
	"sbr":         "table",
	"vrf":         "vrfname table",
	"sriov":       "mac mtu vlan vlanQoS vlanProto deviceID min_tx_rate max_tx_rate spoofchk trust link_state logLevel logFile",
	ThinPlugin: "confDir cniDir binDir delegates clusterNetwork defaultNetworks kubeconfig logFile logLevel logToStderr logOptions " +
		"readinessindicatorfile namespaceIsolation globalNamespaces auxiliaryCNIChainName systemNamespaces multusNamespace retryDeleteOnError daemonSocketDir",
}

var ipamKeys = map[string]string{
	"host-local": hostLocalRange + " ranges routes dataDir resolvConf",
	"static":     "addresses routes dns",
	"dhcp":       "daemonSocketPath provide request priority",
	"whereabouts": whereaboutsRange + " ipRanges gateway addresses routes dns network_name node_slice_size enable_overlapping_ranges datastore kubernetes " +
		"configuration_path log_file log_level leader_lease_duration leader_renew_deadline leader_retry_period reconciler_cron_expression sleep_for_race",
}

// innerKeys are those of the objects under a key of a known plugin.
var innerKeys = map[string]string{
	"ranges": hostLocalRange, "ipRanges": whereaboutsRange, "addresses": "address gateway", "vlanTrunk": "id minID maxID",
	"routes": "dst gw mtu advmss priority table scope", "dns": "nameservers domain search options", "kubernetes": "kubeconfig k8s_api_root",
}

// synonyms are the words that different plugins have for one thing.
var synonyms = [][]string{
	{"range", "subnet", "cidr"}, {"gw", "gateway", "via"}, {"dst", "destination"}, {"vlan", "vlanid"}, {"master", "parent"},
	{"promisc", "promiscmode"}, {"hairpin", "hairpinmode"}, {"address", "addresses"}, {"ranges", "ipranges"},
}

// BadKey is a key that its plugin would pass over, or whose value it could not read.
type BadKey struct {
	Plugin, Key string
	// Meant is the key that a misspelt one stands for, and Takes describes the values of one that is spelt right.
	Meant, Takes string
}

// BadKeys returns the keys of a config that have a value of the wrong type, or are close to one which the plugin
// reads. Any other key may be a newer plugin's, or a comment.
func (c Config) BadKeys() (found []BadKey) {
	if _, isList := c["plugins"]; isList {
		// Only a list's own keys must be in the right case.
		found = badKeys("a config list", c, listKeys, func(a, b string) bool { return a == b })
	}
	for _, p := range c.Plugins() {
		found = slices.Concat(found, badKeysOf(p, commonKeys, pluginKeys), badKeysOf(p.Object("ipam"), "type", ipamKeys))
	}
	return found
}

// badKeysOf judges a plugin's own object. Of an unknown plugin, any key that is merely like a common one may be its own.
func badKeysOf(plugin Config, common string, own map[string]string) []BadKey {
	keys, known := own[plugin.Text("type")]
	return slices.DeleteFunc(badKeys(plugin.Text("type"), plugin, common+" "+keys, strings.EqualFold), func(k BadKey) bool {
		return !known && k.Meant != "" && fold(k.Key) != fold(k.Meant)
	})
}

func badKeys(plugin string, object Config, keys string, same func(a, b string) bool) (found []BadKey) {
	known := strings.Fields(keys)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if i := slices.IndexFunc(known, func(k string) bool { return same(k, key) }); i >= 0 {
			if want := typeOf(known[i]); object[key] != nil && !want.fits(object[key]) {
				found = append(found, BadKey{Plugin: plugin, Key: key, Takes: want.name})
			}
			for _, inner := range objectsIn(object[key]) {
				found = append(found, badKeys(plugin, inner, innerKeys[known[i]], strings.EqualFold)...)
			}
		} else if meant := meantBy(key, known); meant != "" {
			found = append(found, BadKey{Plugin: plugin, Key: key, Meant: meant})
		}
	}
	return found
}

func meantBy(key string, known []string) string {
	spelt := map[string]string{}
	for _, k := range known {
		spelt[fold(k)] = k
	}
	key = fold(key)
	for _, words := range synonyms {
		for _, word := range words {
			if spelt[key] == "" && spelt[word] != "" && slices.Contains(words, key) {
				return spelt[word]
			}
		}
	}
	if closest, distance := spelling.Nearest(key, slices.Sorted(maps.Keys(spelt))); distance <= min(len(key)/5, 2) {
		return spelt[closest]
	}
	return ""
}

func fold(key string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(key))
}

// objectsIn returns an object, or those of a list at any depth.
func objectsIn(value any) (objects []Config) {
	if object := asConfig(value); object != nil {
		return []Config{object}
	}
	list, _ := value.([]any)
	for _, item := range list {
		objects = append(objects, objectsIn(item)...)
	}
	return objects
}
