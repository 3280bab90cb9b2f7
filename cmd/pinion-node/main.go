// Command pinion-node runs one of Pinion's node modules for Ansible.
package main

import (
	"os"

	"pinion/pkg/ansible/modules/node"
)

func main() {
	os.Exit(node.Modules.Main(os.Args[1:], os.Stdin, os.Stdout))
}
