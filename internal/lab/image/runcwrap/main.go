// Command runcwrap stands in for runc or crun on lab nodes. A node that is
// itself a container has fewer privileges than a server, and engines ask for
// all of a server's; this trims each request to what the node has and then
// becomes the real runtime. On a node with its own kernel it trims nothing.
//
// The lab compiles this file on its own, so it imports only the standard library.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const runtimeDir = "/usr/libexec/pinion-lab"

// capabilities is indexed by the kernel's bit numbers.
var capabilities = strings.Fields(`CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP
	LINUX_IMMUTABLE NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO
	SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE
	AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON
	BPF CHECKPOINT_RESTORE`)

// limits is what this process, and so the runtime, is able to grant.
type limits struct {
	missing   []string // capabilities outside the bounding set
	oomScore  int64
	openFiles uint64
}

func main() {
	runtime := filepath.Join(runtimeDir, "runc")
	if strings.HasPrefix(filepath.Base(os.Args[0]), "crun") {
		runtime = filepath.Join(runtimeDir, "crun")
	}
	var err error
	if path := requestFile(os.Args[1:]); path != "" {
		err = trimFile(path)
	}
	if err == nil {
		err = syscall.Exec(runtime, append([]string{runtime}, os.Args[1:]...), os.Environ())
	}
	fmt.Fprintf(os.Stderr, "lab wrapper for %s: %v\n", runtime, err)
	os.Exit(1)
}

// requestFile returns the file that describes the process these arguments start, if they start one.
func requestFile(args []string) string {
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "--root", "--log", "--log-format", "--log-level", "--criu", "--rootless", "--cgroup-manager":
			i++
		case "create", "run", "restore":
			return filepath.Join(flagValue(args[i:], "--bundle", "-b"), "config.json")
		case "exec":
			return flagValue(args[i:], "--process", "-p")
		default:
			if !strings.HasPrefix(args[i], "-") {
				return ""
			}
		}
	}
	return ""
}

func flagValue(args []string, long, short string) string {
	for i, arg := range args {
		if (arg == long || arg == short) && i+1 < len(args) {
			return args[i+1]
		}
		if value, ok := strings.CutPrefix(arg, long+"="); ok {
			return value
		}
	}
	return ""
}

func ownLimits() (limits, error) {
	var own limits
	for bit, name := range capabilities {
		if held, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_CAPBSET_READ, uintptr(bit), 0); errno == 0 && held == 0 {
			own.missing = append(own.missing, "CAP_"+name)
		}
	}
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return own, err
	}
	own.openFiles = files.Max
	score, err := os.ReadFile("/proc/self/oom_score_adj")
	if err != nil {
		return own, err
	}
	own.oomScore, err = strconv.ParseInt(strings.TrimSpace(string(score)), 10, 64)
	return own, err
}

func trimFile(path string) error {
	own, err := ownLimits()
	if err != nil || len(own.missing) == 0 {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if data, err = trim(data, own); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, data, 0o600)
}

// trim takes a config.json, or the bare process of an exec. It works on plain
// maps so that fields it has never heard of pass through.
func trim(data []byte, own limits) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document map[string]any
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	process, ok := document["process"].(map[string]any)
	if !ok {
		process = document
	}
	sets, _ := process["capabilities"].(map[string]any)
	for name, set := range sets {
		if list, ok := set.([]any); ok {
			sets[name] = slices.DeleteFunc(list, func(c any) bool { return slices.Contains(own.missing, fmt.Sprint(c)) })
		}
	}
	if slices.Contains(own.missing, "CAP_SYS_RESOURCE") {
		trimResources(process, own)
	}
	return json.Marshal(document)
}

func trimResources(process map[string]any, own limits) {
	if number, ok := process["oomScoreAdj"].(json.Number); ok {
		if score, err := number.Int64(); err == nil && score < own.oomScore {
			process["oomScoreAdj"] = own.oomScore
		}
	}
	rlimits, _ := process["rlimits"].([]any)
	for _, entry := range rlimits {
		rlimit, _ := entry.(map[string]any)
		if rlimit["type"] != "RLIMIT_NOFILE" {
			continue
		}
		for _, bound := range []string{"soft", "hard"} {
			if n, err := strconv.ParseUint(fmt.Sprint(rlimit[bound]), 10, 64); err == nil && n > own.openFiles {
				rlimit[bound] = own.openFiles
			}
		}
	}
}
