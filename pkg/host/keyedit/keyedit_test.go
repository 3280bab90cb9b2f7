package keyedit

import (
	"strings"
	"testing"

	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func set(t *testing.T, h *host.Host, name, path string, values map[string]any) bool {
	t.Helper()
	changed, err := Set(hosttest.Again(h, false), name, path, values)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestYAMLKeepsItsOrderAndCommentsAndComesBack(t *testing.T) {
	const original = "# mine\nz: 1\nsystemReserved:\n  cpu: 500m\n  memory: 1Gi\na: 2"
	h := hosttest.New(t, map[string]string{"/k.yaml": original})
	values := map[string]any{"systemReserved": map[string]any{"cpu": "2"}, "extra": map[string]string{"k": "{{ $(x) }}\n"}}
	set(t, h, "one", "/k.yaml", values)
	if want := "# mine\nz: 1\nsystemReserved:\n  cpu: \"2\"\n  memory: 1Gi\na: 2\nextra:\n  k: |\n    {{ $(x) }}"; h.Text("/k.yaml") != want {
		t.Errorf("got\n%s", h.Text("/k.yaml"))
	}
	if set(t, h, "one", "/k.yaml", values) {
		t.Error("the second call changed the file")
	}
	if set(t, h, "one", "/k.yaml", nil); h.Text("/k.yaml") != original {
		t.Errorf("after undoing:\n%s", h.Text("/k.yaml"))
	}
}

func TestEditorsOfOneJSONFileUndoOnlyTheirOwnKeys(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/d.json": "{\n\t\"big\": 9007199254740993,\n\t\"live-restore\": false\n}"})
	set(t, h, "one", "/d.json", map[string]any{"live-restore": true, "runtimes": map[string]any{"a": 1}})
	set(t, h, "two", "/d.json", map[string]any{"runtimes": map[string]any{"b": 2}})
	set(t, h, "one", "/d.json", nil)
	if got := strings.Join(strings.Fields(h.Text("/d.json")), ""); got != `{"big":9007199254740993,"live-restore":false,"runtimes":{"b":2}}` {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatWasCreatedGoesWithItsLastKey(t *testing.T) {
	h := hosttest.New(t, nil)
	set(t, h, "one", "/etc/d.json", map[string]any{"a": map[string]any{"b": 1}})
	if set(t, h, "one", "/etc/d.json", nil); h.Exists("/etc/d.json") {
		t.Errorf("it holds %s", h.Text("/etc/d.json"))
	}
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/d.json": `{"a": 1,}`})
	if _, err := Set(h, "one", "/d.json", map[string]any{"b": 1}); err == nil || !strings.Contains(err.Error(), "/d.json") || h.Log.Changed() {
		t.Errorf("got %v", err)
	}
}

func TestItemsThatOthersAddedToAListStay(t *testing.T) {
	h := hosttest.New(t, nil)
	set(t, h, "a", "/daemon.json", map[string]any{"registries": []string{"ours"}, "options": []string{"ours"}})
	if _, err := h.EditFile("/daemon.json", []byte(`{"registries": ["ours", "theirs"], "options": ["ours"]}`)); err != nil {
		t.Fatal(err)
	}
	if err := KeepOthers(h, "a", map[string][]string{"registries": {"ours"}, "options": {"ours"}}); err != nil {
		t.Fatal(err)
	}
	set(t, h, "a", "/daemon.json", nil)
	if got := strings.Join(strings.Fields(h.Text("/daemon.json")), ""); got != `{"registries":["theirs"]}` {
		t.Error(got)
	}
}
