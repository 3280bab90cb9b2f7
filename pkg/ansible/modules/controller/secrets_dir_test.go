package controller

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pinion/pkg/base/change"
)

func TestGitSeesTheOperatorsFilesAndNoSecret(t *testing.T) {
	repository := t.TempDir()
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", repository}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(repository, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	git("init", "--quiet")
	write(".gitignore", "*.swp")
	for _, again := range []bool{false, true} {
		log := &change.Log{}
		for dir, pattern := range map[string]string{".": "admin.conf", "backups": "backup-*.tar"} {
			if err := PrepareSecretsDir(log, filepath.Join(repository, dir), pattern); err != nil {
				t.Fatal(err)
			}
		}
		if log.Changed() == again {
			t.Errorf("again is %t, and the changes are %v", again, log.Entries())
		}
	}
	for _, name := range []string{"admin.conf", ".admin.conf123", "hosts.ini", "hosts.swp", "backups/backup-1.tar", "backups/notes"} {
		write(name, "text")
	}
	if got := git("ls-files", "--others", "--exclude-standard"); got != ".gitignore\nbackups/notes\nhosts.ini\n" {
		t.Errorf("git would add:\n%s", got)
	}
	if info, err := os.Stat(filepath.Join(repository, "backups")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the new directory is %v (%v)", info, err)
	}
}
