package kubespray

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
)

// Setup is one host's inventory.
type Setup struct {
	// Values are as given, and Errors has the variables that could not be evaluated.
	Values map[string]any
	Errors map[string]string
	// Own holds the settled values of those variables of Pinion's that are switches of a feature.
	Own map[string]any
	// SiteNames are the variables that are neither Pinion's nor Kubespray's.
	SiteNames []string
	// KubeRepository is where Kubernetes' images come from.
	KubeRepository string
	// LocalProxy says that nodes reach the API servers through their own proxy. Ports are its own and theirs.
	LocalProxy bool
	Ports      []int
}

// isOn reports whether a switch is on in Kubespray's eyes.
func (s Setup) isOn(featureSwitch string) bool {
	name, wanted, isChoice := strings.Cut(featureSwitch, "=")
	value := standards()[name]
	for _, values := range []map[string]any{s.Values, s.Own} {
		if values[name] != nil {
			value = values[name]
		}
	}
	if _, failed := s.Errors[name]; failed && s.Own[name] == nil {
		return true
	} else if isChoice {
		return canonical(value) == wanted
	} else if yes, ok := decode.Boolean(value); ok {
		return yes
	}
	return !IsEmpty(value)
}

// Judge returns the verdict on the variable's value in an inventory that sets it.
func (f Foreign) Judge(s Setup) Verdict {
	if _, failed := s.Errors[f.Name]; f.Feature != nil && !slices.ContainsFunc(f.Feature, s.isOn) || !failed && f.asksForNothing(s) {
		return Verdict{}
	}
	return f.Verdict
}

// asksForNothing reports whether the value has no effect in Kubespray either, or asks for what Pinion does.
func (f Foreign) asksForNothing(s Setup) bool {
	value, same := s.Values[f.Name], f.Same
	switch settings, _ := value.(map[string]any); f.Name {
	case "loadbalancer_apiserver_localhost":
		same = []string{fmt.Sprint(s.LocalProxy)}
	case "loadbalancer_apiserver_port":
		same = strings.Fields(strings.Trim(fmt.Sprint(s.Ports), "[]"))
	case "cilium_enable_ipv4", "cilium_enable_ipv6":
		same = []string{fmt.Sprint(s.Own[strings.TrimPrefix(f.Name, "cilium_enable_")+"_stack"])}
	case "kubeadm_image_repo":
		same = []string{s.KubeRepository}
	case "kube_proxy_image_repo":
		same = []string{s.KubeRepository + "/kube-proxy"}
	case "containerd_runc_runtime":
		return IsEmpty(value) || isPlainRunc(settings)
	}
	text := canonical(value)
	if yes, ok := decode.Boolean(value); ok && (slices.Contains(same, "true") || slices.Contains(same, "false") || f.isSwitch()) {
		text = fmt.Sprint(yes)
	}
	switch {
	case text == "", IsEmpty(value) && IsEmpty(f.standard):
		return true
	case strings.Contains(text, "{{") || strings.Contains(text, "{%"):
		// An inventory that starts from Kubespray's sample repeats some of its expressions.
		return !f.Evaluated && (f.derived || slices.Contains(same, anyJinja)) && !slices.ContainsFunc(word.FindAllString(fmt.Sprint(value), -1), s.isTheSites)
	case len(same) > 0:
		return slices.ContainsFunc(same, func(known string) bool { return canonical(known) == text })
	case f.standard == nil:
		return text == "false" && !f.derived
	}
	return text == canonical(f.standard)
}

var (
	word      = regexp.MustCompile(`\w+`)
	ofAnsible = regexp.MustCompile(`^(ansible_|inventory_|groups$|group_names$|hostvars$|playbook_dir$)`)
)

func (s Setup) isTheSites(name string) bool {
	return slices.Contains(s.SiteNames, name) && !ofAnsible.MatchString(name)
}

// isPlainRunc reports whether a handler is the one of Kubespray's samples.
func isPlainRunc(handler map[string]any) bool {
	options, _ := handler["options"].(map[string]any)
	for name, value := range options {
		if !IsEmpty(value) && !slices.Contains([]string{"systemdcgroup true", "binaryname /usr/local/bin/runc"}, strings.ToLower(name)+" "+canonical(value)) {
			return false
		}
	}
	return handler["name"] == "runc" && handler["type"] == "io.containerd.runc.v2" &&
		slices.Contains([]string{"", "cri-base.json"}, canonical(handler["base_runtime_spec"]))
}

func (f Foreign) isSwitch() bool {
	_, is := f.standard.(bool)
	return is
}
