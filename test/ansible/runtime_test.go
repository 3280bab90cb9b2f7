//go:build ansible

package ansible

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestBinariesAreBuiltOnceAndAWarmTaskIsOneRoundTrip(t *testing.T) {
	p := newProbe(t)
	cold := p.play("a,b,c", []string{task("greet")}).succeeded()
	if n := strings.Count(cold.text, "Building pinion-node for linux-"+runtime.GOARCH); n != 1 {
		t.Errorf("three hosts announced %d builds, want 1:\n%s", n, cold.text)
	}
	if built, _ := filepath.Glob(filepath.Join(p.root, "plugins/bin/*")); len(built) != 1 {
		t.Errorf("built for %q, want only the hosts' architecture", built)
	}
	p.play("a", []string{task("greet"), task("greet")}).succeeded().omits("Building")
	if p.roundTrips() != 2 {
		t.Errorf("two warm tasks took %d round trips", p.roundTrips())
	}
}

func TestAStaleBinaryIsNeverUsed(t *testing.T) {
	p := newProbe(t)
	p.do("greet").succeeded().says(`"said": "first"`)
	p.edit(`"first"`, `"later"`)
	p.do("greet").succeeded().says("Building pinion-node", `"said": "later"`)
	p.cached("pinion-node")

	p.edit(`"later"`, "oops")
	p.do("greet").failed().says("go build of pinion-node", "undefined: oops").omits(`"said"`)
}

func TestWithoutGoTheMessageSaysWhatToDo(t *testing.T) {
	p := newProbe(t)
	// Go's usual directory is searched too, so the copy is told of another.
	const file = "plugins/plugin_utils/binaries.py"
	write(t, p.root, map[string]string{file: strings.ReplaceAll(read(t, filepath.Join(p.root, file)), `which("go"`, `which("absent-go"`)})
	p.do("greet").failed().says("Go is not installed", "make dist")
}

func TestACorruptCacheIsRepaired(t *testing.T) {
	p := newProbe(t)
	p.do("ship").succeeded().says(p.cached("pinion-agent"))
	good := map[string]string{}
	for _, name := range []string{"pinion-node", "pinion-agent"} {
		good[name] = read(t, p.cached(name))
		// Such a binary still runs, so only its checksum gives it away.
		must(t, os.WriteFile(p.cached(name), []byte(good[name]+"junk"), 0o755))
	}
	p.do("ship").succeeded().says("pinion-node in the module cache", "pinion-agent in the module cache", "was damaged")
	p.do("ship").succeeded().omits("damaged")
	for name, content := range good {
		if read(t, p.cached(name)) != content {
			t.Errorf("%s was not repaired", name)
		}
	}
	p.play("a", []string{task("greet"), `raw: "echo false >'` + p.cached("pinion-node") + `'"`, task("greet")}).succeeded()
}

func TestADamagedCompressedCopyIsNotUploaded(t *testing.T) {
	p := newProbe(t)
	p.do("greet").succeeded()
	kept := filepath.Join(p.dir, "pinion/bin/linux-"+runtime.GOARCH, "pinion-node.upload")
	whole := read(t, kept)
	must(t, os.Truncate(kept, int64(len(whole)/2)))
	must(t, os.RemoveAll(p.cache))
	p.do("greet").succeeded()
	if len(read(t, kept)) != len(whole) {
		t.Error("the copy was not made again")
	}
}

func TestAShippedBinaryIsUploadedOnlyWhenAskedFor(t *testing.T) {
	p := newProbe(t)
	p.do("greet").succeeded()
	if found, _ := filepath.Glob(filepath.Join(p.cache, "pinion-agent-*")); len(found) > 0 {
		t.Errorf("uploaded %q unasked", found)
	}
}

func TestAnUnsupportedArchitectureIsNamed(t *testing.T) {
	p := newProbe(t)
	write(t, p.dir, map[string]string{"host/uname": "#!/bin/sh\necho riscv64\n"})
	p.do("greet").failed().says("architecture is riscv64").omits("Building")
}

func TestRecordsAndTheEnvironmentReachModulesButNoOutput(t *testing.T) {
	p := newProbe(t)
	seen := filepath.Join(p.dir, "seen")
	p.play("a,b", []string{
		task("save"), task("recall"),
		`{pinion.cluster.probe: {do: environment, text: ` + seen + `}, environment: {https_proxy: "s3cret 'a' \"b\"\n$(c) $nl\\"}}`,
	}, "-vvv").succeeded().says(`"said": "recalled [a b]"`).omits("s3cret")
	if got, want := read(t, seen), "s3cret 'a' \"b\"\n$(c) $nl\\"; got != want {
		t.Errorf("the module saw %q, want %q", got, want)
	}
	outcome{t: t, text: read(t, filepath.Join(p.dir, "ssh.log"))}.omits("s3cret")
}

func TestATaskIsSentOnlyTheRecordsOfItsOwnHosts(t *testing.T) {
	newProbe(t).play("a,b,c", []string{task("save"), task("recall, hosts: [b, c, gone]"), task("recall, hosts: a")}).
		succeeded().says("recalled [b c]", "recalled [a]").omits("[a b c]")
}

func TestAWarmTaskIsOneRoundTripOnEachBuiltArchitecture(t *testing.T) {
	p := newProbe(t)
	p.do("greet").succeeded()
	// This machine's binaries pass for the other architecture's, so that nothing has to be cross-built.
	other, machine := "arm64", "aarch64"
	if runtime.GOARCH == other {
		other, machine = "amd64", "x86_64"
	}
	bin := filepath.Join(p.root, "plugins/bin")
	must(t, os.CopyFS(filepath.Join(bin, "linux-"+other), os.DirFS(filepath.Join(bin, "linux-"+runtime.GOARCH))))
	for _, pretend := range []map[string]string{nil, {"host/uname": "#!/bin/sh\necho " + machine + "\n"}} {
		write(t, p.dir, pretend)
		if p.do("greet").succeeded().omits("Building"); p.roundTrips() != 1 {
			t.Errorf("with %q a warm task took %d round trips", pretend, p.roundTrips())
		}
	}
}

func TestBracesInAResultStayText(t *testing.T) {
	newProbe(t).play("a", []string{
		`{pinion.cluster.probe: {text: !unsafe ": {{ 6 * 7 }}"}, register: r}`, `debug: {msg: "got {{ r.said }}"}`,
	}).succeeded().says("got first: {{ 6 * 7 }}")
}

func TestAModuleIsCalledAgainThroughLostConnections(t *testing.T) {
	p := newProbe(t)
	p.do("reboot, text: 1").succeeded().says(`"said": "back with state"`, "going down")
	p.do("reboot, text: 99").failed().says("waited 5 seconds for the probe's reboot", "Connection refused")
}

func TestAnUnreachableHostShowsItsReasonAtAnyVerbosity(t *testing.T) {
	p := newProbe(t)
	write(t, p.dir, map[string]string{"outage": "99"})
	p.play("a", []string{task("greet")}, "-vvv").failed().says("UNREACHABLE", `via ssh: ssh: Connection refused"`)
}

func TestACrashIsReportedAndNotRepeated(t *testing.T) {
	p := newProbe(t)
	p.play("a", []string{task("greet"), task("crash")}).failed().says("module probe gave no answer (exit status 3): out of memory")
}

// fakeSudo asks for the password as sudo -S does.
const fakeSudo = `#!/bin/sh
while [ "$1" != /bin/sh ]; do [ "$1" = -p ] && prompt=$2; shift; done
if [ -n "$prompt" ]; then printf %s "$prompt" >&2; read -r password; [ "$password" = open-sesame ] || exit 1; fi
exec "$@"
`

func TestBecomeWithAPasswordKeepsStandardInput(t *testing.T) {
	for _, connection := range []string{"ssh", "local"} {
		t.Run(connection, func(t *testing.T) {
			p := newProbe(t)
			sudo := filepath.Join(write(t, t.TempDir(), map[string]string{"sudo": fakeSudo}), "sudo")
			p.play("a", []string{task("ship")}, "-c", connection, "-u", "ops", "--become",
				"-e", "ansible_become_exe="+sudo, "-e", "ansible_become_password=open-sesame").succeeded().says("pinion-agent-")
		})
	}
}
