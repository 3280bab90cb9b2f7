package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/host/download"
)

// NewBundleCommand returns "pinion bundle", which carries an installation to a site with no internet.
func NewBundleCommand() *cobra.Command {
	return group("bundle", "Carry files and images to a site with no internet",
		newBundleCreateCommand(), newBundleServeCommand(), newBundlePushCommand())
}

// bundleAccess holds the flags that say how to reach a registry or a mirror.
type bundleAccess struct {
	insecure, passwordStdin bool
	username, caFile        string
}

func (a *bundleAccess) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.caFile, "ca-file", "", "a PEM `file` with a private CA to trust")
	flags.BoolVar(&a.insecure, "insecure", false, "reach the registry over plain HTTP or unverified TLS")
	flags.StringVar(&a.username, "username", "", "the `user` at the registry (default: the login of docker or podman)")
	flags.BoolVar(&a.passwordStdin, "password-stdin", false, "read that user's password from standard input")
	cmd.MarkFlagsRequiredTogether("username", "password-stdin")
}

func (a *bundleAccess) resolve(host string, stdin io.Reader) (registry bundle.Registry, network download.Options, err error) {
	registry = bundle.Registry{Host: host, Insecure: a.insecure, Username: a.username}
	if a.passwordStdin {
		line, err := bufio.NewReader(stdin).ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return registry, network, fmt.Errorf("read the password: %w", err)
		}
		if registry.Password = strings.TrimRight(line, "\r\n"); registry.Password == "" {
			return registry, network, errors.New("--password-stdin found no password on standard input")
		}
	}
	if a.caFile != "" {
		if network.CA, err = os.ReadFile(a.caFile); err != nil {
			return registry, network, fmt.Errorf("--ca-file: %w", err)
		}
	}
	return registry, network, nil
}

func newBundlePushCommand() *cobra.Command {
	var access bundleAccess
	cmd := &cobra.Command{
		Use:     "push DIR HOST[:PORT][/PREFIX]",
		Short:   "Copy a bundle's images to your own registry",
		Long:    "Check a bundle against its sums, then copy each image to a registry, under its upstream path without the host.",
		Example: "  pinion bundle push site-a registry.example.com/kubernetes",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := bundle.Open(args[0])
			if err != nil {
				return err
			}
			registry, network, err := access.resolve(args[1], cmd.InOrStdin())
			if err != nil {
				return err
			}
			if err := b.Push(cmd.Context(), registry, network, cmd.ErrOrStderr()); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Pushed %d images. In the inventory, set:\n\n%s", len(b.Images), bundleRegistryVars(registry.Host, registry.Insecure))
			return err
		},
	}
	access.addFlags(cmd)
	return cmd
}

func bundleRegistryVars(host string, insecure bool) string {
	vars := fmt.Sprintf("  registry_host: %q\n", host)
	if insecure {
		vars += "  registry_insecure: true\n"
	}
	return vars
}

// bundleChecksumVars gives the sums that Pinion has no other way to know without the internet.
func bundleChecksumVars(files []bundle.File) (vars string) {
	for _, f := range files {
		if line := fmt.Sprintf("    %q: %q\n", f.Path, f.SHA256); f.Unpinned && !strings.Contains(vars, line) {
			vars = cmp.Or(vars, "  file_checksums:\n") + line
		}
	}
	return vars
}
