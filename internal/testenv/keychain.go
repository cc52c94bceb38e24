package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// WithKeychain runs a shell script, and then airlock, in a desktop session of the user's own that has a keychain.
func (u *User) WithKeychain(script string, args ...string) Output {
	u.t.Helper()
	Tool(u.t, "gnome-keyring-daemon")
	// A throwaway user is not in /etc/passwd, without which the bus lets nobody in.
	wrapper, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so") // the pattern is sound
	if len(wrapper) == 0 {
		Missing(u.t, "libnss-wrapper")
	}
	gid := u.UID
	if u.UID == os.Geteuid() {
		gid = os.Getegid()
	}
	const session = `printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
		until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner \
			string:org.freedesktop.secrets >/dev/null 2>&1; do kill -0 $! || exit; sleep 0.05; done
		unset LD_PRELOAD; sh -ec "$0" && "$@"
		status=$?; kill $!; wait; exit $status`
	cmd := u.Command("dbus-run-session", append([]string{"--", "sh", "-c", session, script, Program(u.t, "airlock")},
		args...)...)
	cmd.Env = append(slices.Clone(cmd.Env), "LD_PRELOAD="+wrapper[0],
		"NSS_WRAPPER_PASSWD="+u.Write(u.Home+"/.passwd", fmt.Sprintf("user:x:%d:%d::%s:/bin/sh\n", u.UID, gid, u.Home)),
		"NSS_WRAPPER_GROUP="+u.Write(u.Home+"/.group", fmt.Sprintf("user:x:%d:\n", gid)))
	return Capture(u.t, cmd)
}
