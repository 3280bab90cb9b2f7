package networkspec

import (
	"net/netip"
	"slices"
	"strings"

	"pinion/pkg/base/cniconf"
)

// raw refuses what a plugin would pass over or fail on in a config that the operator wrote.
func (c *checker) raw(config cniconf.Config) {
	bad := config.BadKeys()
	for _, k := range bad {
		if k.Meant != "" {
			c.refuse("write "+k.Meant, "has the key %s, which %s ignores", k.Key, k.Plugin)
		} else {
			c.refuse("write "+k.Takes, "has a value of %s that is not %s, so no pod could start", k.Key, k.Takes)
		}
	}
	if len(bad) > 0 {
		return
	}
	for _, p := range config.Plugins() {
		if kind := p.Text("type"); p["vlan"] != nil && (kind == "macvlan" || kind == "ipvlan") {
			c.refuse("make a VLAN interface its master", "has the key vlan, which %s ignores", kind)
		}
		for _, key := range []string{"range_start", "range_end", "rangeStart", "rangeEnd", "exclude"} {
			if p[key] != nil && p["ipam"] != nil {
				c.refuse("put it under ipam", "has %s where it is ignored", key)
			}
		}
		switch ipam := p.Object("ipam"); ipam.Text("type") {
		case HostLocal:
			if ipam["exclude"] != nil {
				c.refuse("narrow the range, or use whereabouts", "has the key exclude, which host-local ignores")
			}
			c.bounds(ipam, "subnet", "rangeStart", "rangeEnd", "gateway")
		case Whereabouts:
			for _, r := range append(ipam.Objects("ipRanges"), ipam) {
				c.bounds(r, "range", "range_start", "range_end", "exclude")
				c.whereaboutsBounds(r)
			}
		}
	}
}

// bounds refuses keys that narrow a subnet where there is none beside them.
func (c *checker) bounds(object cniconf.Config, subnet string, keys ...string) {
	for _, key := range keys {
		if object[key] != nil && object[subnet] == nil {
			c.refuse("put it beside its "+subnet, "has %s where it is ignored", key)
		}
	}
}

// whereaboutsBounds refuses a bound in place of which whereabouts would take the range's own.
func (c *checker) whereaboutsBounds(r cniconf.Config) {
	subnet := r.Text("range")
	for _, key := range []string{"range_start", "range_end"} {
		switch {
		case r[key] == nil || subnet == "":
		case strings.Contains(subnet, "-"):
			c.refuse("give the bounds in one way", "has a %s, which the bounds in its range %s override", key, subnet)
		case !within(subnet, r.Text(key)):
			c.refuse("give an address in "+subnet, "has the %s %v, which whereabouts ignores", key, r[key])
		}
	}
}

// excludeGateway keeps whereabouts from handing the gateway to a pod, which host-local never does.
func excludeGateway(ipam cniconf.Config) {
	gateway, err := netip.ParseAddr(ipam.Text("gateway"))
	if ipam.Text("type") != Whereabouts || err != nil {
		return
	}
	for _, r := range append(ipam.Objects("ipRanges"), ipam) {
		excluded, isList := r["exclude"].([]any)
		if r["exclude"] != nil && !isList {
			continue // It stays as written, to be refused.
		}
		covers := func(subnet any) bool { text, _ := subnet.(string); return within(text, gateway.String()) }
		if s, ok := spanOf(whereaboutsRange(r)); ok && s.overlaps(span{gateway, gateway}) && !slices.ContainsFunc(excluded, covers) {
			r["exclude"] = append(excluded, netip.PrefixFrom(gateway, gateway.BitLen()).String())
		}
	}
}
