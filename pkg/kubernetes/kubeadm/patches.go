package kubeadm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/staticpod"
)

const patchDir = "/etc/kubernetes/pinion-patches"

// patchFiles returns the patches to the static pods, by file name. A last one for each pod notes the digest of the
// others, so that a manifest shows which it has had.
func patchFiles(s settings.Host) map[string][]byte {
	files, all := map[string][]byte{}, map[string][]byte{}
	for i, p := range s.KubeadmPatches {
		if slices.Contains(staticpod.Components, p.Target) {
			text, _ := json.Marshal(p.Patch) // JSON has decoded it.
			files[fmt.Sprintf("%s%05d+%s.json", p.Target, i, p.Type)], all[p.Target] = text, slices.Concat(all[p.Target], []byte(p.Type), text)
		}
	}
	for target, text := range all {
		files[target+"z+strategic.json"] = fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "%.8x"}}}`, staticpod.PatchesAnnotation, sha256.Sum256(text))
	}
	return files
}

func (n Node) patches() patches {
	if len(patchFiles(n.Settings)) == 0 {
		return patches{}
	}
	return patches{Directory: cmp.Or(n.scratchPatches, patchDir)}
}

func writePatches(h *host.Host, s settings.Host) error {
	h, files := h.As("kubeadm-patches"), map[string][]byte{}
	for name, text := range patchFiles(s) {
		files[patchDir+"/"+name] = text
	}
	if len(files) == 0 {
		_, err := h.Undo()
		return err
	}
	if err := writeSecrets(h, files); err != nil {
		return err
	}
	return removeOthers(h, files)
}

func writeSecrets(h *host.Host, files map[string][]byte) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if _, err := h.WriteSecret(path, files[path]); err != nil {
			return err
		}
	}
	return nil
}

// removeOthers takes back the owner's files that are not among those.
func removeOthers(h *host.Host, files map[string][]byte) error {
	owned, err := h.Owned()
	for _, path := range owned {
		if err == nil && files[path] == nil {
			_, err = h.Restore(path)
		}
	}
	return err
}
