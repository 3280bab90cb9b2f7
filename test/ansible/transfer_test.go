//go:build ansible

package ansible

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileOfSeveralPiecesTravelsBothWaysThroughBecome(t *testing.T) {
	p := newProbe(t)
	content := make([]byte, 17<<20+1)
	_, err := rand.NewChaCha8([32]byte{}).Read(content)
	must(t, err)
	dir := write(t, t.TempDir(), map[string]string{"sudo": fakeSudo, "it's here": string(content)})
	from, to := filepath.Join(dir, "it's here"), filepath.Join(dir, "new", "and there")
	p.play("a", []string{task(`fetch, text: "` + from + `"`), task(`receive, text: "` + to + `"`)}, "-u", "ops", "--become",
		"-e", "ansible_become_exe="+filepath.Join(dir, "sudo"), "-e", "ansible_become_password=open-sesame").succeeded()
	if read(t, to) != string(content) {
		t.Error("the copy differs")
	}
	for _, path := range []string{to, filepath.Dir(to)} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
	}
}

func TestALongWaitSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	newProbe(t).do("wait").succeeded().says("a: waiting for the kettle", "lukewarm")
}

func TestALongTaskNamesAHostAndCountsThoseThatAreDone(t *testing.T) {
	t.Parallel()
	boil := "{name: Boil, " + task(`"{{ 'wait' if inventory_hostname == 'b' else 'echo' }}"`) + "}"
	newProbe(t).play("a,b", []string{task("echo"), boil}).succeeded().says("b: Boil (", "s; 1/2 done)")
}
