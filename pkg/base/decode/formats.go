package decode

import (
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// format checks and normalises one kind of text.
type format struct {
	clean         func(string) (string, bool)
	want, example string
	// exact refuses a value that YAML has turned into a decimal number, and hint ends that advice.
	exact bool
	hint  string
}

// formats holds the values of the format tag. "multiline" only allows line breaks.
var formats = map[string]format{
	"version": {
		clean: lowerMatch(`^v?(\d+\.\d+\.\d+(?:[-+][0-9a-z.+-]+)?)$`), want: "a version with three numbers", example: "1.34.3",
		exact: true, hint: `, with all three numbers, as in "1.34.3"`,
	},
	"chart-version": {clean: match(`^(v?\d+(?:\.\d+){1,2}(?:[-+][\w.+-]+)?)$`), want: "one version of a chart", example: "1.2.3", exact: true},
	"tag":           {clean: match(`^(\w[\w.-]{0,127})$`), want: "an image tag", example: "v1.12.1", exact: true},
	"label":         {clean: labelValue, want: "a label value (up to 63 letters, digits, dashes, dots and underscores)", example: "rack-12", exact: true},
	"sha256":        {clean: lowerMatch(`^(?:sha256:)?([0-9a-f]{64})$`), want: "a SHA-256 sum", example: "sha256: and 64 hexadecimal digits"},
	"interface":     {clean: match(`^([\w.@+-]{1,15})$`), want: "an interface name", example: "eth0"},
	"quantity":      {clean: match(`^(\d+(?:\.\d+)?(?:[mkMGTP]|[KMGTP]i)?)$`), want: "a Kubernetes quantity", example: "500m or 256Mi"},
	"registry":      {clean: match(`^((?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?(?:/[a-z0-9._-]+)*)/?$`), want: "a registry's host, with no http:// or https://", example: "registry.example.com:5000"},
	"word":          {clean: match(`^([\w.:/*,\[\]-]+)$`), want: "one name, without spaces or quotes", example: "registry.example.com:5000"},
	"gate":          {clean: gate, want: "a feature gate", example: "Name=true"},
	"ipv4":          {clean: ipv4, want: "an IPv4 address", example: "192.0.2.10"},
	"ipv6":          {clean: ipv6, want: "an IPv6 address", example: "2001:db8::10"},
	"cidr6":         {clean: cidr6, want: "one IPv6 network, given by its first address", example: "fd00:10:244::/56"},
	"ip":            {clean: anyIP, want: "an IP address", example: "0.0.0.0"},
	"listen":        {clean: match(`^((?:[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d{1,5})?)$`), want: "an address with a port", example: "0.0.0.0:10249"},
	"ports":         {clean: ports, want: "a range of ports", example: "30000-32767"},
	"sysctl":        {clean: match(`^([a-z]+(?:[./][\w:@-]+)+)$`), want: "a sysctl's name", example: "net.core.rmem_max"},
	"cidr":          {clean: cidr, want: "one IPv4 network, given by its first address", example: "10.233.64.0/18"},
	"dns":           {clean: dnsName, want: "a DNS name", example: "node-1.example.com"},
	"name":          {clean: dnsName, want: "a name of letters, digits, dashes and dots", example: "my-name"},
	"namespace":     {clean: dnsLabel, want: "a name of up to 63 letters, digits and dashes", example: "my-namespace"},
	"host":          {clean: hostName, want: "a DNS name or an IP address", example: "api.example.com"},
	"san":           {clean: san, want: "a DNS name or an IP address", example: "api.example.com"},
	"path":          {clean: absolute, want: "an absolute path", example: "/srv/data"},
	"socket":        {clean: socket, want: "a Unix socket", example: "unix:///run/engine/cri.sock"},
	"url":           {clean: webURL, want: "an http or https URL", example: "https://mirror.example.com/files"},
	"endpoint":      {clean: endpoint, want: "an http or https URL", example: "https://hook.example.com/review"},
	"proxy":         {clean: proxyURL, want: "a proxy's URL", example: "http://proxy.example.com:3128, with any special character of a password percent-encoded"},
	"commas":        {clean: commas},
	"multiline":     {},
}

// Fits reports whether text has the named format.
func Fits(format, text string) bool {
	_, ok := formats[format].clean(text)
	return ok
}

// match accepts text that fits the pattern, and keeps its first group.
func match(pattern string) func(string) (string, bool) {
	re := regexp.MustCompile(pattern)
	return func(text string) (string, bool) {
		found := re.FindStringSubmatch(text)
		if found == nil {
			return "", false
		}
		return found[1], true
	}
}

func lowerMatch(pattern string) func(string) (string, bool) {
	check := match(pattern)
	return func(text string) (string, bool) { return check(strings.ToLower(text)) }
}

func labelValue(text string) (string, bool) {
	return text, len(validation.IsValidLabelValue(text)) == 0
}

var gateName = match(`^([A-Za-z][A-Za-z0-9]*)$`)

func gate(text string) (string, bool) {
	name, value, _ := strings.Cut(text, "=")
	name, named := gateName(Trim(name))
	on, ok := Boolean(value)
	return name + "=" + strconv.FormatBool(on), named && ok
}

func ipv4(text string) (string, bool) {
	address, err := netip.ParseAddr(text)
	return text, err == nil && address.Is4() && !address.IsUnspecified()
}

// ipv6 gives the one spelling that Kubernetes and the kernel show.
func ipv6(text string) (string, bool) {
	address, err := netip.ParseAddr(text)
	return address.String(), err == nil && !address.Unmap().Is4() && address.IsGlobalUnicast() && address.Zone() == ""
}

func cidr6(text string) (string, bool) {
	prefix, err := netip.ParsePrefix(text)
	return prefix.String(), err == nil && !prefix.Addr().Unmap().Is4() && prefix == prefix.Masked()
}

func anyIP(text string) (string, bool) {
	address, err := netip.ParseAddr(text)
	return text, err == nil && address.Zone() == ""
}

func ports(text string) (string, bool) {
	text = strings.ReplaceAll(text, " ", "")
	from, to, _ := strings.Cut(text, "-")
	first, firstErr := strconv.ParseUint(from, 10, 16)
	last, lastErr := strconv.ParseUint(to, 10, 16)
	return text, firstErr == nil && lastErr == nil && 0 < first && first <= last
}

func cidr(text string) (string, bool) {
	prefix, err := netip.ParsePrefix(text)
	return text, err == nil && prefix.Addr().Is4() && prefix == prefix.Masked()
}

func dnsName(text string) (string, bool) {
	text = strings.ToLower(text)
	return text, len(validation.IsDNS1123Subdomain(text)) == 0
}

func dnsLabel(text string) (string, bool) {
	text = strings.ToLower(text)
	return text, len(validation.IsDNS1123Label(text)) == 0
}

func hostName(text string) (string, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return text, address.Zone() == ""
	}
	return dnsName(text)
}

func san(text string) (string, bool) {
	if rest, wild := strings.CutPrefix(text, "*."); wild {
		name, ok := dnsName(rest)
		return "*." + name, ok
	}
	return hostName(text)
}

// absolute refuses the characters that a unit file, a flag or a shell would read as syntax.
func absolute(text string) (string, bool) {
	return path.Clean(text), path.IsAbs(text) && !strings.ContainsAny(text, "\"'`$%\\{}")
}

func socket(text string) (string, bool) {
	file, ok := absolute(strings.TrimPrefix(text, "unix://"))
	return "unix://" + file, ok && !strings.Contains(file, " ")
}

// endpoint keeps a last slash, since nothing is added to it.
func endpoint(text string) (string, bool) {
	_, ok := webURL(text)
	return text, ok
}

func webURL(text string) (string, bool) {
	parsed, err := url.Parse(text)
	ok := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
	return strings.TrimRight(text, "/"), ok && !strings.Contains(text, " ")
}

func proxyURL(text string) (string, bool) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	ok := err == nil && parsed.Host != "" && strings.Trim(parsed.Path, "/") == "" && parsed.RawQuery == "" && parsed.Fragment == ""
	return text, ok && !strings.Contains(text, " ")
}

func commas(text string) (string, bool) {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), ","), true
}
