package toolchain

import (
	"strconv"
	"strings"
	"testing"
)

func TestXcodeProjectsAreFound(t *testing.T) {
	for project, found := range map[string]bool{
		"App.xcodeproj": true, "My App.xcworkspace": true, "ios/App.xcodeproj": true, "macos/Runner.xcodeproj": true, "ios/App/App.xcodeproj": true,
		"mobile/ios/App.xcodeproj": true, "apps/mobile/ios/App.xcworkspace": true, "packages/app/ios/App.xcodeproj": true,
		"ios/Images.xcassets": false, "node_modules/react-native/ios/React.xcodeproj": false,
	} {
		root := t.TempDir()
		write(t, root, map[string]string{project + "/contents": "", "src/index.js": ""})
		for _, dir := range []string{root, root + "/src"} {
			if notes := strings.Join(platformNotes(root, dir), "\n"); strings.HasPrefix(notes, strconv.Quote(project)+" is an Xcode project") != found {
				t.Errorf("%s from %s: %q", project, dir, notes)
			}
		}
	}
}
