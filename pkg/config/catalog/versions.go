package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// The versions that Pinion ships, of the components that do not follow Kubernetes' own.
const (
	KubernetesVersion  = "1.36.3"
	ContainerdVersion  = "2.3.4"
	RuncVersion        = "1.4.3"
	CNIPluginsVersion  = "1.9.1"
	CRIDockerdVersion  = "0.3.26"
	FlannelVersion     = "0.28.4"
	MultusVersion      = "4.2.4"
	WhereaboutsVersion = "0.9.2"
)

// The Kubernetes minor versions that Pinion installs.
const (
	OldestMinor = 33
	NewestMinor = 37
)

//go:embed checksums.tsv
var checksums string

var pinnedSums = sync.OnceValue(func() map[File]string {
	sums := map[File]string{}
	for line := range strings.Lines(checksums) {
		if row := strings.Fields(line); len(row) == 4 {
			component, static := strings.CutSuffix(row[0], "-static")
			sums[File{Component: component, Version: row[1], Arch: row[2], Static: static}] = row[3]
		}
	}
	return sums
})

// Minor returns the minor version of "1.34.3" or "v1.34.3-k3s1", or 0.
func Minor(text string) int {
	parsed, err := version.NewVersion(text)
	if err != nil {
		return 0
	}
	return parsed.Segments()[1]
}

func same(kubernetes string) string            { return kubernetes }
func fixed(version string) func(string) string { return func(string) string { return version } }

func byMinor(versions map[int]string) func(string) string {
	return func(kubernetes string) string { return versions[Minor(kubernetes)] }
}

// newestUpTo gives the newest version with a pinned sum whose minor is not above Kubernetes', or "".
func newestUpTo(component string) func(string) string {
	return func(kubernetes string) (newest string) {
		for file := range pinnedSums() {
			if file.Component == component && Minor(file.Version) <= Minor(kubernetes) && (newest == "" || newer(file.Version, newest)) {
				newest = file.Version
			}
		}
		return newest
	}
}

// newestOfMinor is for a component that must share Kubernetes' minor. Beyond the pinned sums, it gives that minor's first release.
func newestOfMinor(component string) func(string) string {
	return func(kubernetes string) string {
		if newest := newestUpTo(component)(kubernetes); Minor(newest) == Minor(kubernetes) {
			return newest
		}
		return fmt.Sprintf("1.%d.0", Minor(kubernetes))
	}
}

func newer(a, b string) bool {
	return version.Must(version.NewVersion(a)).GreaterThan(version.Must(version.NewVersion(b)))
}
