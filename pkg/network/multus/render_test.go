package multus

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/multusnode"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func typed(t *testing.T, o *object) *appsv1.DaemonSet {
	t.Helper()
	ds := &appsv1.DaemonSet{}
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, ds, true))
	return ds
}

func rendered(t *testing.T, spec Spec) *appsv1.DaemonSet {
	t.Helper()
	o, err := spec.daemonSet()
	must(t, err)
	return typed(t, o)
}

// propagated lists the host paths that the main container mounts HostToContainer.
func propagated(pod corev1.PodSpec) (paths []string) {
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationHostToContainer {
			paths = append(paths, volume.HostPath.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

func TestEachEngineHasItsMounts(t *testing.T) {
	for _, tc := range []struct{ mode, engine, want string }{
		{"thin", names.Containerd, "[]"},
		{"thin", names.CRIO, "[/run]"},
		{"thin", names.Docker, "[]"},
		{"thick", names.Containerd, "[/ /run/netns]"},
		{"thick", names.CRIO, "[/ /run /run/netns]"},
		{"thick", names.Docker, "[/]"},
	} {
		t.Run(tc.mode+" "+tc.engine, func(t *testing.T) {
			spec := DefaultSpec(tc.engine)
			spec.Mode = tc.mode
			ds := rendered(t, spec)
			pod, thick := ds.Spec.Template.Spec, tc.mode == "thick"
			if got := fmt.Sprint(propagated(pod)); got != tc.want {
				t.Errorf("HostToContainer on %s, want %s", got, tc.want)
			}
			for _, v := range pod.Volumes {
				if v.HostPath == nil {
					continue
				}
				// The pod must have no way to delete the live config by its usual path.
				if path := v.HostPath.Path; strings.HasPrefix(path, "/var/run") || strings.HasPrefix(path, "/etc/cni") ||
					(path == "/run" || path == "/run/netns") && !slices.Contains(propagated(pod), path) {
					t.Errorf("it mounts %s", path)
				}
			}
			main := pod.Containers[0]
			if privileged := main.SecurityContext.Privileged != nil; pod.HostPID != thick || privileged != thick || len(main.Resources.Limits) > 0 {
				t.Errorf("hostPID %t, privileged %t, limits %v", pod.HostPID, privileged, main.Resources.Limits)
			}
			if !thick && !slices.Contains(main.Args, "--cleanup-config-on-exit=true") {
				t.Errorf("the token is not refreshed: %v", main.Args)
			}
			if got := fmt.Sprint(pod.NodeSelector); got != "map["+names.EngineLabel+":"+tc.engine+"]" || pod.Affinity != nil {
				t.Errorf("it selects %s, which must cover every architecture", got)
			}
			if class, _ := Classify(ds); !IsMultus(ds) || class != Ours || ModeOf(ds) != tc.mode || strings.HasSuffix(main.Image, "-thick") != thick {
				t.Errorf("it is taken for class %d in mode %s, with the image %s", class, ModeOf(ds), main.Image)
			}
		})
	}
}

func TestPathsStayText(t *testing.T) {
	spec := DefaultSpec(names.Containerd)
	spec.Mode, spec.Paths = "thick", multusnode.Paths{BinDirs: []string{`/a b/"c": #d`, "/second"}, NetnsDir: "/run/x, y"}
	pod := rendered(t, spec).Spec.Template.Spec
	for _, dir := range append(spec.Paths.BinDirs, spec.Paths.NetnsDir) {
		if !slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir }) {
			t.Errorf("%q is not mounted at its own path", dir)
		}
	}
}

func TestPatch(t *testing.T) {
	containers := func(text string) string { return "{spec: {template: {spec: {containers: [" + text + "]}}}}" }
	patchedBy := func(text string) Spec {
		spec := DefaultSpec(names.Docker)
		must(t, yaml.Unmarshal([]byte(text), &spec.Pod.Patch))
		return spec
	}
	plain := rendered(t, DefaultSpec(names.Docker)).Spec.Template
	got := rendered(t, patchedBy(containers("{name: kube-multus, resources: {limits: {memory: 1Gi}}}"))).Spec.Template
	if main := got.Spec.Containers[0]; main.Resources.Limits.Memory().String() != "1Gi" || len(main.Args) == 0 {
		t.Errorf("the patch was not merged: %+v", main)
	}
	if got.Annotations[revisionAnnotation] == plain.Annotations[revisionAnnotation] {
		t.Error("the patch did not change the revision, so no canary would run")
	}
	for patch, want := range map[string]string{
		containers("{name: multus, args: [x]}"):                         `adds the container "multus"`,
		containers("{name: kube-multus, resorces: {}}"):                 "resorces",
		"{metadata: {name: other}}":                                     "changes [metadata name]",
		"{spec: {template: {spec: {nodeSelector: {$patch: replace}}}}}": "nodeSelector",
	} {
		s := settings.Defaults()
		s.MultusDaemonSetPatch = patchedBy(patch).Pod.Patch
		if problems := CheckPatch(s); len(problems) != 1 || problems[0].Variable != "multus_daemonset_patch" || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", patch, problems, want)
		}
	}
}

func TestSpecKeepsWhatTheRunDoesNotKnow(t *testing.T) {
	running := DefaultSpec(names.CRIO)
	running.Tag, running.Mode, running.Paths.BinDirs, running.Pod.RunMount = "v4.1.0", "thick", []string{"/usr/libexec/cni"}, "/r"
	live, s := rendered(t, running), settings.Defaults()
	describe := func(r Request, shared bool) string {
		spec, err := r.Spec(names.CRIO, live, shared)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprintf("%s %s %v %s", spec.Mode, spec.Tag, spec.Paths.BinDirs, spec.Pod.RunMount)
	}
	usual := map[string]*multusnode.Report{"w1": {Engine: names.CRIO, Paths: multusnode.DefaultPaths()}}
	for want, got := range map[string]string{
		"thick v4.1.0 [/usr/libexec/cni] /r":                          describe(Request{}, true),
		"thin v4.1.0 [/usr/libexec/cni] /r":                           describe(Request{Settings: &s.Cluster}, true),
		"thin " + DefaultSpec("").Tag + " [/usr/libexec/cni] /r":      describe(Request{Settings: &s.Cluster, Upgrade: true}, true),
		"thin v4.1.0 [/opt/cni/bin] ":                                 describe(Request{Settings: &s.Cluster, Reports: usual}, false),
		"w1: crio has its plugins in /opt/cni/bin here but in /usr/l": describe(Request{Settings: &s.Cluster, Reports: usual}, true),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhereaboutsScriptIsWholeInItsDaemonSet(t *testing.T) {
	objects, err := renderWhereabouts("image:1", "*/5 * * * *", []string{"/opt/cni/bin", "/usr/libexec/cni"}, false)
	must(t, err)
	ds := typed(t, objects[len(objects)-1])
	script := ds.Spec.Template.Spec.Containers[0].Command[2]
	if out, err := exec.CommandContext(t.Context(), "sh", "-n", "-c", script).CombinedOutput(); err != nil || !strings.HasSuffix(script, "exec /ip-control-loop\n") {
		t.Errorf("%v: %s\n%s", err, out, script)
	}
	if IsMultus(ds) || ds.Spec.Template.Annotations[revisionAnnotation] == "" {
		t.Errorf("the DaemonSet is %+v", ds.ObjectMeta)
	}
}
