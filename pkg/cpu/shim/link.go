package shim

import (
	"path"
	"strings"
)

// Engines can be told a runtime's path but not its arguments. So each real runtime gets a link to the shim, whose own
// path names it: LinkDir/usr/bin/crun runs /usr/bin/crun, and LinkDir/runc runs the runc on PATH. That needs no file,
// so stopping and deleting containers work whatever else is broken.
const (
	// Binary is where a node keeps the shim.
	Binary = "/usr/local/bin/pinion-runtime"
	// LinkDir holds the links.
	LinkDir = "/usr/local/libexec/pinion/shim"
)

// Wrap returns the link that runs runtime through the shim. A link is returned as it is.
func Wrap(runtime string) string {
	if _, wrapped := Unwrap(runtime); wrapped {
		return runtime
	}
	return path.Join(LinkDir, runtime)
}

// Unwrap returns the runtime behind a link. Any other path is returned as it is, with false.
func Unwrap(link string) (runtime string, wrapped bool) {
	runtime, wrapped = strings.CutPrefix(link, LinkDir+"/")
	if wrapped && strings.Contains(runtime, "/") {
		runtime = "/" + runtime
	}
	return runtime, wrapped
}
