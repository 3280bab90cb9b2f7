package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
)

type kernelArgsArgs struct {
	Args            []string `json:"args" doc:"The arguments, one an item. They replace those of an earlier call. With state absent, the ones to remove, by name or in full; none removes all. A hugepagesz and its hugepages go together."`
	State           string   `json:"state" default:"present" choices:"present,absent" doc:"Whether the boot entries carry the arguments. Only what this module added is ever removed."`
	Root            string   `json:"root" default:"/" doc:"The root of the system. Under another root, such as an image, the files are edited and nothing is run."`
	ReplaceExisting bool     `json:"replace_existing" doc:"Replace arguments of others that contradict these, until these are removed."`
}

type kernelArgsResult struct {
	Bootloader     string `json:"bootloader" doc:"grub, bls or grub2, which are edited; or systemd-boot, ostree or none, which are not."`
	RebootRequired bool   `json:"reboot_required" doc:"Whether the running kernel lacks some of the arguments, or has some that were removed."`
}

var kernelArgsModule = protocol.Define(protocol.Spec{
	Name:    "kernel_args",
	Summary: "Add kernel arguments to the boot entries, or take them back",
	Description: []string{
		"Writes a GRUB drop-in on Debian and Ubuntu, and edits the BLS entries on the RHEL family. Other arguments and their order stay.",
		"Reads the boot entry back, and fails if the arguments did not reach it. It never reboots.",
		"With any other bootloader it fails with the arguments to add, unless the kernel already runs with them.",
		"Needs no cluster, and keeps its arguments apart from those of the cpu_isolation variables.",
	},
	Examples: `- name: Turn the IOMMU on
  pinion.cluster.kernel_args:
    args: [intel_iommu=on, iommu=pt]

- name: Isolate CPUs in an image
  pinion.cluster.kernel_args:
    root: /mnt/image
    args: ["isolcpus=managed_irq,2-7", nohz_full=2-7]

- name: Restore the original command line
  pinion.cluster.kernel_args:
    state: absent
`,
}, kernelArgs)

func kernelArgs(call *protocol.Call, args kernelArgsArgs) (kernelArgsResult, error) {
	if info, err := os.Stat(args.Root); err != nil || !info.IsDir() || !filepath.IsAbs(args.Root) {
		return kernelArgsResult{}, fmt.Errorf("root %q is not the absolute path of a directory", args.Root)
	}
	h := host.New(call.Ctx, args.Root, call.Log)
	request := bootloader.Request{Owner: bootloader.OwnerModule, Args: args.Args, Replace: args.ReplaceExisting}
	if args.State == "absent" {
		owned, _, err := bootloader.Owned(h, request.Owner)
		if err != nil {
			return kernelArgsResult{}, err
		}
		request.Args = remainingKernelArgs(owned, args.Args)
	} else if len(args.Args) == 0 {
		return kernelArgsResult{}, errors.New("args is empty: list the arguments, or set state: absent to remove them all")
	}
	result, err := bootloader.Apply(h, request)
	if errors.As(err, new(bootloader.Conflicts)) {
		err = fmt.Errorf("%w; remove them, or set replace_existing: true", err)
	}
	return kernelArgsResult{result.Bootloader, result.RebootRequired}, err
}

// remainingKernelArgs removes the settings that are named, in full or by key. A hugepage size and its count go together,
// since either alone would change its meaning.
func remainingKernelArgs(owned, remove kernelargs.Line) kernelargs.Line {
	if len(remove) == 0 {
		return nil
	}
	return slices.Concat(slices.DeleteFunc(owned.Settings(), func(setting kernelargs.Line) bool {
		keys := kernelargs.Line{kernelargs.Key(setting[0]), kernelargs.Key(setting[len(setting)-1])}
		lacks := func(name string) bool { return !setting.Has(name) && !keys.Has(name) }
		named := func(names kernelargs.Line) bool { return !slices.ContainsFunc(names, lacks) }
		return remove.Has(keys[0]) || slices.ContainsFunc(remove.Settings(), named)
	})...)
}
