package shim

import (
	"slices"
	"strings"
)

// globalValueFlags are the options of runc and crun, before the command, that take a separate value.
var globalValueFlags = []string{"root", "log", "log-format", "log-level", "criu", "rootless", "cgroup-manager"}

// commandLine is a runtime's arguments, split at the command.
type commandLine struct {
	global  []string
	command string
	rest    []string
}

func parseCommandLine(args []string) commandLine {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return commandLine{global: args[:i:i], command: args[i], rest: args[i+1:]}
		}
		name := strings.TrimLeft(args[i], "-")
		// crun's --rootless takes no separate value, where runc's does.
		bare := name == "rootless" && i+1 < len(args) && !slices.Contains([]string{"true", "false", "auto"}, args[i+1])
		if slices.Contains(globalValueFlags, name) && !bare {
			i++
		}
	}
	return commandLine{global: args}
}

// option finds the last of the named options, written "--name value" or "--name=value". The value is in args[index].
func option(args []string, names ...string) (value string, index int) {
	index = -1
	for i := 0; i < len(args); i++ {
		name, inline, hasInline := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || !slices.Contains(names, name):
		case hasInline:
			value, index = inline, i
		case i+1 < len(args):
			i++
			value, index = args[i], i
		}
	}
	return value, index
}
