package containerd

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/config/settings"
)

func TestMirrorsKeepTheirOrder(t *testing.T) {
	text, err := hostsFile(settings.RegistryMirrors{Mirrors: []settings.Mirror{{Host: "https://z.example", SkipVerify: true}, {Host: "https://a.example"}}})
	var parsed struct{ Host map[string]registryHost }
	if err != nil || toml.Unmarshal(text, &parsed) != nil || !parsed.Host["https://z.example"].SkipVerify || len(parsed.Host) != 2 ||
		strings.Index(string(text), "z.example") > strings.Index(string(text), "a.example") {
		t.Errorf("got %v:\n%s", err, text)
	}
}
