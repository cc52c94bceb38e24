package toolchain

import (
	"fmt"
	"path/filepath"
)

// xcodePlaces are where Xcode projects lie: at the top, or in the folders of
// React Native, Flutter and Capacitor, also in a monorepo.
var xcodePlaces = []string{"", "ios/", "macos/", "ios/App/", "*/ios/", "apps/*/ios/", "packages/*/ios/"}

// platformNotes says so if the project cannot be built in a Linux sandbox.
func platformNotes(root, dir string) []string {
	folders := []string{dir}
	if dir != root {
		folders = append(folders, root)
	}
	for _, folder := range folders {
		for _, place := range xcodePlaces {
			for _, found := range matches(folder, []string{place + "*.xc*"}) {
				if ext := filepath.Ext(found); ext == ".xcodeproj" || ext == ".xcworkspace" {
					name, _ := filepath.Rel(root, found)
					return []string{fmt.Sprintf("%q is an Xcode project. Building it needs a macOS guest, which this "+
						"version of Airlock lacks; "+
						"its files can still be edited, and the rest of the project works as usual", name)}
				}
			}
		}
	}
	return nil
}
