package source

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime"

	"pinion/pkg/addon"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiclient"
)

// maxLocal is the most that one add-on's files may hold. Helm keeps a release in a Secret of at most 1 MiB, compressed.
const maxLocal = 16 << 20

var errTooLarge = fmt.Errorf("its files hold more than %d MiB, which no release could store", maxLocal>>20)

// ReadLocal reads the files of an add-on that lies on the controller.
func ReadLocal(item settings.Addon) (addon.Files, error) {
	if item.Chart != "" {
		return readChart(item)
	}
	files, size := addon.Files{}, int64(0)
	for _, given := range item.Manifests {
		paths := []string{given}
		if entries, err := os.ReadDir(given); err == nil {
			paths = nil
			for _, entry := range entries {
				if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))) && !strings.HasPrefix(entry.Name(), ".") {
					paths = append(paths, filepath.Join(given, entry.Name()))
				}
			}
			if paths == nil {
				return nil, fmt.Errorf("%s has no .yaml, .yml or .json file", given)
			}
		}
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil {
				return nil, err
			} else if size += info.Size(); size > maxLocal {
				return nil, errTooLarge
			}
			if files[fmt.Sprintf("%04d-%s", len(files)+1, filepath.Base(path))], err = readManifest(path); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return files, nil
}

// readManifest refuses a file with no object: saved by mistake, it would delete all that it had.
func readManifest(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	objects, err := apiclient.Decode(text)
	switch {
	case runtime.IsMissingKind(err):
		return nil, errors.New("a document has no kind") // The error would quote it, secrets and all.
	case err == nil && len(objects) == 0:
		return nil, errors.New("it holds no object")
	}
	for _, object := range objects {
		if object.GetName() == "" || object.GetAPIVersion() == "" {
			return nil, fmt.Errorf("a %s has no name or no apiVersion", object.GetKind())
		}
	}
	return text, err
}

func readChart(item settings.Addon) (addon.Files, error) {
	chart, err := loader.Load(item.Chart)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", item.Chart, err)
	}
	if have := chart.Metadata.Version; item.Version != "" && strings.TrimPrefix(have, "v") != strings.TrimPrefix(item.Version, "v") {
		return nil, fmt.Errorf("%s has version %s, not %s", item.Chart, have, item.Version)
	}
	if got, _ := host.Checksum(item.Chart); item.SHA256 != "" && got != item.SHA256 {
		return nil, fmt.Errorf("%s is not a file with the sum in sha256", item.Chart)
	}
	files, size := addon.Files{}, 0
	for _, file := range chart.Raw {
		if files[file.Name], size = file.Data, size+len(file.Data); size > maxLocal {
			return nil, errTooLarge
		}
	}
	return files, nil
}
