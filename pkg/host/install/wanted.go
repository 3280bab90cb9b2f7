package install

import (
	"errors"
	"fmt"
	"slices"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/download"
)

// Wanted lists the files of a node with this engine. One that is newer than Pinion's table has the sum with which it was
// installed, or else upstream's.
func Wanted(h *host.Host, s settings.Host, engine, arch string) ([]catalog.Download, problem.List) {
	files, problems := s.CatalogWith(engine).Files(arch)
	for i, file := range files {
		variable := catalog.Named(file.Component).VersionVariable
		if file.SHA256 != "" || slices.ContainsFunc(problems, func(p problem.Problem) bool { return p.Variable == variable }) {
			continue
		}
		if r := readReceipt(h, file.Component); r.Version == file.Version && r.SHA256 != "" {
			files[i].SHA256 = r.SHA256
			continue
		}
		opts, err := Options(h, s)
		if err == nil {
			files[i].SHA256, err = download.Sum(h.Ctx, file.SumURL(), opts)
		}
		if errors.Is(err, download.ErrNotFound) {
			problems.Add(variable, "choose a version that upstream has released", "there is no %s for %s: %v", file.File, arch, err)
		} else if err != nil {
			problems.Add(variable, fmt.Sprintf("choose another version, or give the file's SHA-256 sum in file_checksums under %s", file.Path()),
				"Pinion has no checksum for %s on %s, and upstream's cannot be read: %v", file.File, arch, err)
		}
	}
	return files, problems.On(s.Name)
}

// authorities are where the families keep the public ones.
var authorities = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"}

// CheckTrust refuses a host that would have to verify upstream's servers, and knows no authority.
func CheckTrust(h *host.Host, s settings.Host) (problems problem.List) {
	private := s.FilesRepo != "" && s.RegistryHost != "" || s.HTTPSProxyCertFile != ""
	if !private && !slices.ContainsFunc(authorities, h.Exists) {
		problems.Add("", "install the package ca-certificates", "the host trusts no certificate authority, so it can verify no download")
	}
	if _, err := Options(h, s); err != nil {
		found, _ := errors.AsType[problem.List](err)
		problems = append(problems, found...)
	}
	return problems
}
