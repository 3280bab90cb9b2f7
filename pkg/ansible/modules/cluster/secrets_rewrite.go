package cluster

import (
	"fmt"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type secretsRewriteInput struct {
	Plan plan.Plan
	Uses map[string]records.KeyUse
}

var secretsRewriteModule = protocol.Define(protocol.Spec{
	Name:        "secrets_rewrite",
	Summary:     "Store every Secret with the present key",
	Description: []string{"Comes after encryption_key has every API server writing. No Secret's content changes."},
}, func(call *protocol.Call, in secretsRewriteInput) (none protocol.None, err error) {
	key := ""
	for _, name := range in.Plan.EncryptionHosts {
		if writes := in.Uses[name].Writes; writes == "" || key != "" && writes != key {
			return none, fmt.Errorf("%s does not write with the cluster's key. Fix: mend that host, and run cluster.yml", name)
		}
		key = in.Uses[name].Writes
	}
	return none, onCluster(call, "", func(c *apiclient.Client) error { return clusterops.RewriteSecrets(call.Ctx, c, key) })
})
