package controller

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"pinion/pkg/base/change"
)

// PrepareSecretsDir makes dir ready for secret files whose names match a shell pattern: it is private if it is new,
// and git ignores those files. The directory may be the operator's own, so nothing else in it is hidden.
func PrepareSecretsDir(log *change.Log, dir, pattern string) error {
	file := filepath.Join(dir, ".gitignore")
	current, err := os.ReadFile(file)
	text := string(current)
	if errors.Is(err, fs.ErrNotExist) {
		text = "# Written by Pinion: these files hold the cluster's keys.\n/.gitignore\n"
	} else if err != nil {
		return err
	}
	// An interrupted write leaves its file under the second name.
	for _, rule := range []string{"/" + pattern, "/." + pattern + "*"} {
		if !slices.Contains(strings.Fields(text), rule) {
			text = strings.TrimSuffix(text, "\n") + "\n" + rule + "\n"
		}
	}
	if text == string(current) {
		return nil
	}
	return log.Do("write "+file, func() error {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		return renameio.WriteFile(file, []byte(text), 0o644)
	})
}
