package release

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestEachWayOfBuildingNamesItsSource(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v0.0.0-20260102030405-0123456789ab", nil, "v0.0.0-20260102030405-0123456789ab (commit 0123456789ab,"},
		{"v1.2.4-0.20260102030405-0123456789ab", nil, "(commit 0123456789ab,"},
		{"v0.0.0-20260102030405-0123456789ab+dirty", checkout, "(commit 0123456789abcdef0123 with changes,"},
		{"v1.2.3-rc-1", nil, "v1.2.3-rc-1 (commit not recorded,"},
		{"(devel)", nil, "devel (commit not recorded,"},
		{"", nil, "devel ("},
	} {
		got := describe(&debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings}).String()
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %q, want %q in it", c.version, got, c.want)
		}
	}
}
