// Command pinion-runtime sets a container's cpuset and then runs runc or crun. Installed as cmk, it is CMK's isolate
// command instead.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"pinion/pkg/cpu/cmk"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/shim"
)

func main() {
	if filepath.Base(os.Args[0]) == filepath.Base(cmk.Path) {
		if err := cmk.Main(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "cmk:", err)
			os.Exit(1)
		}
		return
	}
	// The engine sets this process's environment. No container has a say in it.
	poolFile := cmp.Or(os.Getenv("PINION_POOL_FILE"), pools.Path)
	shim.Main(os.Args, "/", poolFile)
	os.Exit(1)
}
