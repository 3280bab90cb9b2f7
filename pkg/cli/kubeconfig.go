package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's auth providers
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pinion/pkg/base/change"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/screen"
	"pinion/pkg/kubernetes/apiclient"
)

var outputFormats = []string{"text", "json"}

// clusterFlags are the flags of the commands that read a cluster.
type clusterFlags struct {
	kubeconfig, output string
	overrides          clientcmd.ConfigOverrides
	timeout            time.Duration
}

func (f *clusterFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "read this `FILE`, not $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "use the kubeconfig's context of this `NAME`")
	flags.StringVar(&f.overrides.AuthInfo.Impersonate, "as", "", "read with the rights of this `USER`")
	flags.DurationVar(&f.timeout, "request-timeout", 30*time.Second, "wait this `TIME` for each request")
	flags.StringVarP(&f.output, "output", "o", "text", "the `FORMAT`: text or json")
	// These fail only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputFormats, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := f.loader().RawConfig() // Without a kubeconfig there is nothing to offer.
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (f *clusterFlags) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write to the home directory.
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func (f *clusterFlags) connect() (*apiclient.Client, error) {
	config, err := f.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster; give --kubeconfig or set KUBECONFIG. " +
			"With kubeconfig_localhost: true, cluster.yml writes one to artifacts/admin.conf beside the inventory")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.Timeout, config.WarningHandler = f.timeout, rest.NoWarnings{}
	return apiclient.New(config, &change.Log{Check: true})
}

func (f *clusterFlags) snapshot(cmd *cobra.Command, scope clusterview.Scope) (*clusterview.Snapshot, error) {
	if !slices.Contains(outputFormats, f.output) {
		return nil, fmt.Errorf("--output is %q; it takes text or json", f.output)
	}
	c, err := f.connect()
	if err != nil {
		return nil, err
	}
	s, err := clusterview.Take(cmd.Context(), c, scope)
	return s, clusterview.WithHint(err)
}

// print writes a value as JSON, or else the page that draw makes.
func (f *clusterFlags) print(w io.Writer, value any, draw func(*screen.Page)) error {
	if f.output == "json" {
		return screen.WriteJSON(w, value)
	}
	page := &screen.Page{Style: screen.StyleFor(w)}
	draw(page)
	_, err := io.WriteString(w, page.String())
	return err
}
