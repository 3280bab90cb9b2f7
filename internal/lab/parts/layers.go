package parts

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"pinion/internal/lab/command"
	"pinion/pkg/base/atomicfile"
)

const (
	// shellLayer has busybox and glibc, and is the base of every image but pause.
	shellLayer = "shell.tar"
	// netfilterLayer adds iptables, nft, conntrack and ipset.
	netfilterLayer = "netfilter.tar"

	libDir = "usr/lib/x86_64-linux-gnu"
)

// baseLayers cuts the images' shared layers out of unpacked Debian packages.
func (c *cache) baseLayers(packages *step) *step {
	return &step{name: "base-layers", needs: []*step{packages}, make: func(ctx context.Context, dir string) error {
		root := c.path(packages, "root")
		shell, err := shellEntries(ctx, root)
		if err != nil {
			return err
		}
		netfilter, err := netfilterEntries(root)
		if err != nil {
			return err
		}
		if err := atomicfile.Stream(filepath.Join(dir, shellLayer), 0o644, func(w io.Writer) error { return writeTar(w, shell) }); err != nil {
			return err
		}
		return atomicfile.Stream(filepath.Join(dir, netfilterLayer), 0o644, func(w io.Writer) error { return writeTar(w, netfilter) })
	}}
}

func shellEntries(ctx context.Context, root string) ([]entry, error) {
	busybox := filepath.Join(root, "usr/bin/busybox")
	applets, err := command.In(ctx, root, nil, busybox, "--list")
	if err != nil {
		return nil, err
	}
	entries := []entry{
		{Name: "usr/bin/busybox", From: busybox},
		{Name: "usr/sbin"}, {Name: "root"}, {Name: "run"}, {Name: "tmp", Mode: 0o1777},
		{Name: "bin", Link: "usr/bin"}, {Name: "sbin", Link: "usr/sbin"}, {Name: "lib", Link: "usr/lib"},
		{Name: "var/run", Link: "../run"},
		{Name: "lib64/ld-linux-x86-64.so.2", Link: "../" + libDir + "/ld-linux-x86-64.so.2"},
		{Name: "etc/passwd", Mode: 0o644, Text: "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n"},
		{Name: "etc/group", Mode: 0o644, Text: "root:x:0:\nnogroup:x:65534:\n"},
	}
	for _, applet := range strings.Fields(applets) {
		entries = append(entries, entry{Name: "usr/bin/" + applet, Link: "busybox"})
	}
	// What Go programs that were built with cgo ask for.
	glibc, err := withLibraries(root, prefixed(libDir+"/", []string{"libc.so.6", "libresolv.so.2", "libpthread.so.0", "libdl.so.2"}))
	return append(entries, glibc...), err
}

func netfilterEntries(root string) ([]entry, error) {
	files := []string{"usr/sbin/xtables-nft-multi", "usr/sbin/nft", "usr/sbin/conntrack", "usr/sbin/ipset"}
	extensions, err := os.ReadDir(filepath.Join(root, libDir, "xtables"))
	if err != nil {
		return nil, err
	}
	for _, extension := range extensions {
		files = append(files, libDir+"/xtables/"+extension.Name())
	}
	entries, err := withLibraries(root, files)
	if err != nil {
		return nil, err
	}
	for _, family := range []string{"iptables", "ip6tables", "iptables-nft", "ip6tables-nft"} {
		for _, verb := range []string{"", "-save", "-restore"} {
			entries = append(entries, entry{Name: "usr/sbin/" + family + verb, Link: "xtables-nft-multi"})
		}
	}
	return append(entries, entry{Name: "etc/protocols", From: filepath.Join(root, "etc/protocols"), Mode: 0o644}), nil
}

// withLibraries returns the ELF files, given relative to root, and all the libraries that they load.
func withLibraries(root string, files []string) ([]entry, error) {
	var entries []entry
	seen := map[string]bool{}
	for len(files) > 0 {
		name := files[0]
		files = files[1:]
		if seen[name] {
			continue
		}
		seen[name] = true
		path := filepath.Join(root, name)
		f, err := elf.Open(path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		libraries, err := f.ImportedLibraries()
		_ = f.Close()
		if err != nil {
			return nil, fmt.Errorf("list the libraries of %s: %w", name, err)
		}
		entries = append(entries, entry{Name: name, From: path})
		files = append(files, prefixed(libDir+"/", libraries)...)
	}
	return entries, nil
}
