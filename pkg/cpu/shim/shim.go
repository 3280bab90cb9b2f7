// Package shim is pinion-runtime: it stands between an engine and runc or crun, sets each container's cpuset, and
// then becomes the real runtime. It needs only the bundle and the pool file: no daemon that is down can stop a container.
package shim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/pools"
)

// Binary is where a node keeps the shim.
const Binary = "/usr/local/bin/pinion-runtime"

// systemPath is systemd's PATH. conmon may pass no environment at all.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Main runs the shim as argv, on the cgroups under root. It returns only on failure, which it has then reported where
// the engine looks.
func Main(argv []string, root, poolFile string) {
	line := parseCommandLine(argv[1:])
	err := run(argv[0], line, slices.Clone(argv[1:]), root, poolFile)
	line.report("pinion-runtime: " + err.Error())
}

func run(self string, line commandLine, args []string, root, poolFile string) error {
	runtime, err := realRuntime(self)
	if err != nil {
		return err
	}
	if slices.Contains([]string{"create", "run", "restore", "update"}, line.command) {
		f, err := pools.Load(poolFile)
		switch {
		case err != nil:
			return fmt.Errorf("refusing to %s the container unpinned: %w; run cluster.yml for this node to write the file again", line.command, err)
		case f.PassThrough:
		case line.command == "update":
			args, err = prepareUpdate(runtime, line, root, f)
		default:
			err = prepareBundle(line, root, f)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("run %s: %w", runtime, syscall.Exec(runtime, append([]string{runtime}, args...), os.Environ()))
}

func realRuntime(self string) (string, error) {
	name, wrapped := shimlink.Unwrap(self)
	if !wrapped {
		name = "runc"
	}
	if filepath.IsAbs(name) {
		return name, nil
	}
	if found, err := exec.LookPath(name); err == nil {
		return found, nil
	}
	for _, dir := range filepath.SplitList(systemPath) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("the real runtime %s is not on PATH", name)
}

func prepareBundle(line commandLine, root string, f *pools.File) error {
	bundle, _ := option(line.rest, "bundle", "b")
	// Only crun lets the file have another name.
	name, _ := option(line.rest, "config", "f")
	if name = cmp.Or(name, "config.json"); !filepath.IsAbs(name) {
		name = filepath.Join(bundle, name)
	}
	before, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	g, err := ReadGrant(before, f)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if f.ByKubelet && g.pinned() {
		if reason, err := os.ReadFile(filepath.Join(root, pools.WithdrawnPath)); err == nil {
			return fmt.Errorf("refusing the CPUs %s, because %s; pinion doctor has the fix", g.cpus(""), reason)
		}
	}
	after, err := g.Rewrite()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	g.liftPodQuota(root)
	if bytes.Equal(before, after) {
		return nil
	}
	return replace(name, after)
}

// replace swaps a file's content at once, since the engine may be reading it. It does not sync: a bundle does not
// outlive a boot, and a sync would cost more than all the rest.
func replace(name string, content []byte) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	temporary := name + ".pinion"
	if err := os.WriteFile(temporary, content, info.Mode().Perm()); err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok {
		err = os.Chown(temporary, int(owner.Uid), int(owner.Gid))
	}
	if err = errors.Join(err, os.Chmod(temporary, info.Mode().Perm())); err != nil {
		return err
	}
	return os.Rename(temporary, name)
}

// prepareUpdate puts the confined resources on standard input, and returns the arguments that read them there.
func prepareUpdate(runtime string, line commandLine, root string, f *pools.File) ([]string, error) {
	rest := slices.Clone(line.rest)
	source, index := option(rest, "resources", "r")
	if index < 0 {
		return nil, errors.New("update needs --resources, as engines call it: other options cannot be held to the pools")
	}
	rest[index] = strings.TrimSuffix(rest[index], source) + "-"

	var resources []byte
	var err error
	if source == "-" {
		resources, err = io.ReadAll(os.Stdin)
	} else {
		resources, err = os.ReadFile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("read the new resources: %w", err)
	}
	config, err := containerConfig(runtime, line.global, rest[len(rest)-1])
	if err != nil {
		return nil, err
	}
	g, err := ReadGrant(config, f)
	if err != nil {
		return nil, fmt.Errorf("config.json: %w", err)
	}
	if resources, err = g.RewriteUpdate(resources); err != nil {
		return nil, err
	}
	g.liftPodQuota(root)
	return slices.Concat(line.global, []string{line.command}, rest), setStdin(resources)
}

// containerConfig asks the real runtime for a container's bundle, because runc and crun store that differently.
func containerConfig(runtime string, global []string, id string) ([]byte, error) {
	command := exec.Command(runtime, slices.Concat(global, []string{"state", id})...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s state %s: %w: %s", runtime, id, err, bytes.TrimSpace(stderr.Bytes()))
	}
	var state struct {
		Bundle string `json:"bundle"`
	}
	if err := json.Unmarshal(out, &state); err != nil {
		return nil, fmt.Errorf("%s state %s: %w", runtime, id, err)
	}
	return os.ReadFile(filepath.Join(state.Bundle, "config.json"))
}

// report writes to standard error, and to the runtime's log: an engine reads one or the other.
func (line commandLine) report(message string) {
	fmt.Fprintln(os.Stderr, message)
	name, _ := option(line.global, "log")
	if name == "" {
		return
	}
	entry := []byte(message + "\n")
	if format, _ := option(line.global, "log-format"); format == "json" {
		entry, _ = encode(map[string]string{"level": "error", "msg": message, "time": time.Now().UTC().Format(time.RFC3339)})
	}
	// A failure here has nowhere left to be reported.
	if log, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err == nil {
		_, _ = log.Write(entry)
		_ = log.Close()
	}
}

// setStdin makes content the standard input of the program that this process becomes. A pipe would not do: nothing
// reads it until the exec, so a long write would block.
func setStdin(content []byte) error {
	file, err := os.CreateTemp("/dev/shm", "pinion-runtime-")
	if err != nil {
		if file, err = os.CreateTemp("", "pinion-runtime-"); err != nil {
			return fmt.Errorf("pass on the new resources: %w", err)
		}
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, os.Remove(file.Name()), unix.Dup2(int(file.Fd()), 0), file.Close())
}
