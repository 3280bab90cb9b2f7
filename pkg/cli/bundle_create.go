package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinion/pkg/addon/source"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host/download"
)

type bundleCreateOptions struct {
	bundleAccess
	inventory, settingsFile            string
	arches, engines, images, manifests []string
	fromFiles, fromRegistry            string
	list                               bool
}

func newBundleCreateCommand() *cobra.Command {
	var opts bundleCreateOptions
	cmd := &cobra.Command{
		Use:   "create DIR -i INVENTORY [-- ANSIBLE-OPTION...]",
		Short: "Download what an inventory needs into a directory",
		Long: `Download the files and images that an inventory needs into DIR, each checked against its sum.
No host is contacted. Run it again to finish an interrupted download or to repair a bundle.`,
		Example: `  pinion bundle create site-a -i inventory/site-a/hosts.ini
  pinion bundle create site-a -i hosts.ini --arch amd64,arm64 --image busybox:1.37 -- --ask-vault-pass`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash == 1 || dash < 0 && len(args) == 1 {
				return nil
			}
			return errors.New("name one directory for the bundle; options for ansible-playbook go after --")
		},
		RunE: opts.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.inventory, "inventory", "i", "", "the Ansible `inventory` (default: the one that Ansible is set to)")
	flags.StringVar(&opts.settingsFile, "settings", "", "in place of an inventory, the settings_file `path` that check-inventory.yml wrote")
	flags.StringSliceVar(&opts.arches, "arch", []string{"amd64"}, "the hosts' `architectures`: amd64, arm64")
	flags.StringSliceVar(&opts.engines, "engine", nil, "`engines` to include beside the inventory's: "+strings.Join(names.Engines, ", "))
	flags.StringSliceVar(&opts.images, "image", nil, "more `images` to include")
	flags.StringArrayVar(&opts.manifests, "manifest", nil, "include the images of this Kubernetes manifest `file`")
	flags.StringVar(&opts.fromFiles, "from-files", "", "take files from the mirror at this `URL`, not from upstream")
	flags.StringVar(&opts.fromRegistry, "from-registry", "", "take images from this `registry`, not from upstream")
	flags.BoolVar(&opts.list, "list", false, "print what the bundle would hold, and download nothing")
	opts.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("inventory", "settings")
	return cmd
}

func (o *bundleCreateOptions) run(cmd *cobra.Command, args []string) error {
	if err := o.validate(); err != nil {
		return err
	}
	registry, network, err := o.resolve(o.fromRegistry, cmd.InOrStdin())
	if err != nil {
		return err
	}
	needs, err := o.needs(cmd, args[1:], network)
	if err != nil {
		return err
	}
	var out strings.Builder
	if o.list {
		for _, path := range slices.Sorted(maps.Keys(needs.Files)) {
			fmt.Fprintf(&out, "file   %s\n", path)
		}
		for _, image := range needs.Images {
			fmt.Fprintf(&out, "image  %s\n", image)
		}
	} else {
		from := bundle.Source{FilesRepo: o.fromFiles, Registry: registry, Download: network, Progress: cmd.ErrOrStderr()}
		b, err := bundle.Create(cmd.Context(), args[0], needs, from)
		if err != nil {
			return err
		}
		fmt.Fprintf(&out, "%s holds %d files and %d images for %s.\n", b.Dir, len(b.Files), len(b.Images), strings.Join(needs.Architectures, " and "))
		if vars := bundleChecksumVars(b.Files); vars != "" {
			out.WriteString("In the inventory, set:\n\n" + vars + "\n")
		}
	}
	out.WriteString("Hosts also need these packages, from their distribution:\n")
	for _, family := range slices.Sorted(maps.Keys(needs.OSPackages)) {
		fmt.Fprintf(&out, "  %s: %s\n", family, strings.Join(needs.OSPackages[family], " "))
	}
	_, err = io.WriteString(cmd.OutOrStdout(), out.String())
	return err
}

func (o *bundleCreateOptions) validate() error {
	choose := func(flag string, values []string, choices ...string) error {
		for _, value := range values {
			if !slices.Contains(choices, value) {
				return fmt.Errorf("--%s %q is not one of %s", flag, value, strings.Join(choices, ", "))
			}
		}
		return nil
	}
	switch {
	case len(o.arches) == 0:
		return errors.New("--arch needs amd64, arm64 or both")
	case o.fromRegistry == "" && (o.insecure || o.username != ""):
		return errors.New("--insecure and --username apply to --from-registry only; for upstream's registries, use docker login")
	case o.fromFiles != "" && !strings.HasPrefix(o.fromFiles, "http://") && !strings.HasPrefix(o.fromFiles, "https://"):
		return errors.New("--from-files must start with http:// or https://")
	}
	return errors.Join(choose("arch", o.arches, "amd64", "arm64"), choose("engine", o.engines, names.Engines...))
}

func (o *bundleCreateOptions) needs(cmd *cobra.Command, ansibleArgs []string, network download.Options) (needs bundle.Needs, err error) {
	site := bundle.Site{Architectures: o.arches, Engines: o.engines, InventoryDir: bundleInventoryDir(o.inventory)}
	var inventory bundleSettings
	if o.settingsFile != "" {
		inventory, err = readBundleSettings(o.settingsFile)
	} else {
		inventory, err = checkBundleInventory(cmd, o.inventory, ansibleArgs)
	}
	if site.Hosts = inventory.hosts; err != nil {
		return needs, err
	}
	if needs, err = site.Needs(); err != nil {
		return needs, err
	}
	var fetcher *source.Fetcher
	if first := site.Hosts[0]; !o.list {
		fetcher = &source.Fetcher{Options: network, Site: catalog.Node{Downloads: catalog.Downloads{FilesRepo: strings.TrimRight(o.fromFiles, "/"), FileChecksums: first.FileChecksums}}}
	}
	if err := needs.AddAddons(cmd.Context(), inventory.addons, site.Hosts[0].KubeVersion, fetcher); err != nil {
		return needs, err
	}
	needs.Images = append(needs.Images, o.images...)
	for _, path := range o.manifests {
		if err := needs.AddManifest(path); err != nil {
			return needs, fmt.Errorf("--manifest: %w", err)
		}
	}
	return needs, nil
}
