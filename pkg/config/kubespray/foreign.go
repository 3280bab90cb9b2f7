// Package kubespray knows the names of Kubespray's that are not Pinion's own: aliases, and the fate of what it does not honour.
package kubespray

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pinion/pkg/base/decode"
)

//go:embed variables.tsv
var variables string

// Fate is what becomes of a variable that an inventory sets and Pinion does not honour.
type Fate string

const (
	// Moot draws no word: Pinion reaches the same end, or the variable's feature is off.
	Moot Fate = ""
	// Ignored draws a warning.
	Ignored Fate = "ignored"
	// Stops draws a warning, and stops a run that sets up hosts of a cluster that is not adopted.
	Stops Fate = "stops"
	// StopsWithItsSwitch needs no message of its own.
	StopsWithItsSwitch Fate = "stops with its switch"
)

// Verdict is a fate with its words. Reason says why the variable is harmless to ignore, or else what a
// cluster has that Pinion can only adopt.
type Verdict struct {
	Fate        Fate
	Reason, Fix string
}

// Foreign is a variable of Kubespray's.
type Foreign struct {
	Name string
	// Verdict is that on a value which asks for something else than Pinion does. It is Moot where the variable shares
	// the fate of its feature's switch.
	Verdict
	// Feature lists the switches, each as NAME or NAME=VALUE, of which one must be on for the variable to count.
	Feature []string
	// Same lists the values that ask for what Pinion does. Where it is empty, Kubespray's default does.
	Same []string
	// Evaluated is false where the variable's Jinja need not be run, which might create a file or ask for a password.
	Evaluated bool

	standard any
	// derived says that Kubespray works the default out.
	derived bool
}

// eachVariable calls visit with each name and its default as text.
func eachVariable(visit func(name, standard string)) {
	for line := range strings.Lines(variables) {
		if name, standard, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(name, "#") {
			visit(name, standard)
		}
	}
}

// Defaults returns those of Kubespray's defaults that are plain values.
func Defaults() map[string]any { return maps.Clone(standards()) }

var standards = sync.OnceValue(func() map[string]any {
	values := map[string]any{}
	eachVariable(func(name, standard string) {
		var value any
		if decode.JSON([]byte(standard), &value) == nil {
			values[name] = value
		}
	})
	return values
})

// AllBut returns Kubespray's variables, without the honoured ones.
func AllBut(honoured []string) map[string]Foreign {
	all, defaults, switches := map[string]Foreign{}, standards(), map[string]bool{}
	var members, classified []pattern
	for i, f := range features {
		members = appendPatterns(members, i, f.members)
		for name := range strings.FieldsSeq(f.switches) {
			switches[name] = true
		}
	}
	for i, r := range Rules {
		classified = appendPatterns(classified, i, r.Variables)
	}
	eachVariable(func(name, standard string) {
		f, ownFate := Foreign{Name: name, standard: defaults[name], derived: standard == "*"}, true
		if found, ok := match(members, name); ok && !slices.Contains(strings.Fields(features[found.row].switches), name) {
			f.Feature, ownFate = strings.Fields(features[found.row].switches), features[found.row].ownFates
		}
		if found, ok := match(classified, name); ok && (ownFate || found.text == name) {
			f.Verdict, f.Same = Rules[found.row].Verdict, found.same
		} else if ownFate {
			f.Verdict = unclassified
		}
		// Any value at all counts for a feature's setting that has no default, and the feature may well be off.
		anyCounts := f.Feature != nil && IsEmpty(f.standard) && f.Same == nil && !f.derived
		f.Evaluated = switches[name] || f.Fate != Moot && f.Fate != Ignored && !slices.Contains(f.Same, anyJinja) && !anyCounts
		all[name] = f
	})
	for _, name := range honoured {
		delete(all, name)
	}
	for name, f := range all {
		if f.Fate == Moot {
			f.Verdict = inherited(all, f.Feature[0])
			all[name] = f
		}
	}
	return all
}

// inherited is the verdict on a setting of a feature that is on.
func inherited(all map[string]Foreign, featureSwitch string) Verdict {
	if verdict := all[featureSwitch].Verdict; verdict.Fate == Ignored {
		return verdict
	}
	return Verdict{Fate: StopsWithItsSwitch}
}

// pattern is one word of a row's list: a name or a glob, and after = the values for Same.
type pattern struct {
	row  int
	text string
	same []string
}

func appendPatterns(list []pattern, row int, words string) []pattern {
	for word := range strings.FieldsSeq(words) {
		var values []string
		text, same, hasSame := strings.Cut(word, "=")
		if hasSame {
			values = strings.Split(same, "|")
		}
		list = append(list, pattern{row, text, values})
	}
	return list
}

// match prefers the name itself to a glob, and else the earlier one.
func match(list []pattern, name string) (found pattern, ok bool) {
	for _, p := range list {
		if p.text == name {
			return p, true
		} else if prefix, _, isGlob := strings.Cut(p.text, "*"); isGlob && !ok && strings.HasPrefix(name, prefix) {
			if ok, _ = path.Match(p.text, name); ok {
				found = p
			}
		}
	}
	return found, ok
}

// IsEmpty reports whether a value holds nothing.
func IsEmpty(value any) bool {
	return slices.Contains([]string{"", "[]", "map[]"}, canonical(value))
}

// canonical is the same for all spellings of a value.
func canonical(value any) string {
	if text, ok := value.(string); ok {
		value = decode.Structured(decode.Trim(text))
	}
	text, isScalar := decode.Scalar(value)
	if yes, ok := decode.Boolean(value); ok && text != "0" && text != "1" {
		return fmt.Sprint(yes)
	} else if number, err := strconv.ParseFloat(text, 64); err == nil {
		return fmt.Sprint(number)
	} else if isScalar || value == nil {
		return strings.ToLower(strings.TrimRight(text, "/"))
	}
	return fmt.Sprint(value)
}
