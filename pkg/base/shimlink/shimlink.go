// Package shimlink names the links through which an engine reaches pinion-runtime.
//
// Engines can be told a runtime's path but not its arguments. So each real runtime gets a link to the shim, whose own
// path names it: Dir/usr/bin/crun runs /usr/bin/crun, and Dir/runc runs the runc on PATH. That needs no file,
// so stopping and deleting containers work whatever else is broken.
package shimlink

import (
	"path"
	"strings"
)

// Dir holds the links.
const Dir = "/usr/local/libexec/pinion/shim"

// Wrap returns the link that runs runtime through the shim. A link is returned as it is.
func Wrap(runtime string) string {
	if _, wrapped := Unwrap(runtime); wrapped {
		return runtime
	}
	return path.Join(Dir, runtime)
}

// Unwrap returns the runtime behind a link. Any other path is returned as it is, with false.
func Unwrap(link string) (runtime string, wrapped bool) {
	runtime, wrapped = strings.CutPrefix(link, Dir+"/")
	if wrapped && strings.Contains(runtime, "/") {
		runtime = "/" + runtime
	}
	return runtime, wrapped
}
