// Command pinion-cluster runs one of Pinion's cluster modules for Ansible.
package main

import (
	"os"

	"pinion/pkg/ansible/modules/cluster"
)

func main() {
	os.Exit(cluster.Modules.Main(os.Args[1:], os.Stdin, os.Stdout))
}
