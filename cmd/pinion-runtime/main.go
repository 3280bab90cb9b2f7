// Command pinion-runtime sets a container's cpuset and then runs runc or crun. Installed as cmk, it is CMK's isolate
// command instead.
package main

import (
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
	poolFile := pools.Path
	// The engine sets this process's environment. No container has a say in it.
	if other := os.Getenv("PINION_POOL_FILE"); other != "" {
		poolFile = other
	}
	shim.Main(os.Args, "/", poolFile)
	os.Exit(1)
}
