package gvisor

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/inside/guest"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// What the outer sandbox has beside the workload's files.
const (
	ownDir     = "/.airlock"
	runscPath  = ownDir + "/runsc"
	initPath   = ownDir + "/" + wire.InitName
	bundleDir  = ownDir + "/bundle" // runsc's configuration and state
	socketDir  = ownDir + "/socket"
	socketPath = socketDir + "/socket"
)

// guestID is the guest's user and group. Any but root's, which is the workload's, would do.
const guestID = 1

// guestCapabilities are held on gVisor's kernel.
var guestCapabilities = []string{
	"CAP_SETUID", "CAP_SETGID", // to map the command's ids
	"CAP_SYS_PTRACE", "CAP_KILL", "CAP_SYS_RESOURCE", // to watch, end and limit it
	"CAP_DAC_OVERRIDE", "CAP_CHOWN", // to look at its files, share the terminal, and keep /dev
}

// outerSpec describes the sandbox in which runsc runs.
func outerSpec(spec sandbox.Spec) (sandbox.Spec, error) {
	if len(spec.Devices) > 0 {
		return spec, errors.New("gVisor cannot show the host's devices")
	}
	runsc, err := exec.LookPath("runsc")
	if err != nil {
		return spec, hint.New("gVisor's runsc is not on PATH", "install it, as in: sudo apt install runsc")
	}
	self, err := ownProgram()
	if err != nil {
		return spec, err
	}
	for _, program := range []string{runsc, self} {
		if spec.Root != "" && needsLoader(program) { // which would be the image's
			return spec, hint.Wrap(fmt.Errorf("%s needs shared libraries, so gVisor cannot run an image with it",
				program),
				"use a static build; Go makes one with CGO_ENABLED=0")
		}
	}
	spec.Limits, spec.WatchReads, spec.WatchNames = outerLimits(spec.Limits), false, nil
	spec.Mounts = append(slices.Clip(spec.Mounts),
		sandbox.Mount{Source: runsc, Target: runscPath},
		sandbox.Mount{Source: self, Target: initPath},
		sandbox.Mount{Target: bundleDir, Access: sandbox.Scratch},
		sandbox.Mount{Target: socketDir, Access: sandbox.Scratch},
	)
	return spec, nil
}

func needsLoader(program string) bool {
	file, err := elf.Open(program)
	if err != nil { // a script, perhaps
		return true
	}
	defer file.Close()
	return slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

// ownProgram returns the path of this very program. Another build would not
// speak the same protocol.
func ownProgram() (string, error) {
	path, pathErr := os.Executable()
	named, namedErr := os.Stat(path)
	running, runningErr := os.Stat("/proc/self/exe")
	if errors.Join(pathErr, namedErr, runningErr) != nil || !os.SameFile(named, running) {
		return "", hint.Wrap(fmt.Errorf("the program %q was replaced or removed while it ran, and gVisor "+
			"needs its file", path),
			"start Airlock again")
	}
	return path, nil
}

// runscCommand boots gVisor on the outer sandbox's file system, which entries describe.
func runscCommand(entries []wire.Entry, network, terminal bool) (sandbox.Command, error) {
	argv := []string{
		runscPath, "--root=" + bundleDir + "/state", "--rootless", "--ignore-cgroups",
		"--overlay2=none", "--file-access-mounts=exclusive", "--network=none",
	}
	if network { // the outer sandbox's, where traffic is captured
		argv[len(argv)-1] = "--network=host"
	}
	env := guest.GVisorEnviron()
	if terminal { // which takes all three descriptors that runsc passes on
		argv, env = append(argv, "--host-uds=create"), append(env, wire.SocketVariable+"="+socketPath)
	}
	mounts, annotations := ociMounts(entries, terminal)
	config, err := json.Marshal(map[string]any{
		"ociVersion": "1.0.2",
		"hostname":   "airlock",
		// It is read-only already. The kernel would refuse runsc's remount, which drops nosuid.
		"root":        map[string]any{"path": "/"},
		"mounts":      mounts,
		"annotations": annotations,
		"process": map[string]any{
			"args": []string{initPath}, "env": append(env, "HOME=/"), "cwd": "/", "terminal": terminal,
			"user": map[string]int{"uid": guestID, "gid": guestID},
			"capabilities": map[string][]string{
				"bounding": guestCapabilities, "effective": guestCapabilities, "permitted": guestCapabilities,
			},
		},
	})
	return sandbox.Command{
		Argv:  append(argv, "run", "airlock"),
		Dir:   bundleDir,
		Files: []sandbox.File{{Path: bundleDir + "/config.json", Data: config}},
	}, err
}

// An ociMount is an entry of "mounts" in the OCI runtime specification.
type ociMount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type"`
	Source      string   `json:"source"`
	Options     []string `json:"options"`
}

// ociMounts lists what gVisor should know to be a mount. That is no wall: what
// is read-only or covered is so on the host. Each mount takes time, so the
// many small ones are left to the one above them.
func ociMounts(entries []wire.Entry, hasSocket bool) (mounts []ociMount, annotations map[string]string) {
	mounts, annotations = []ociMount{}, map[string]string{}
	for i, entry := range entries {
		access := "rw"
		switch {
		case entry.Target == bundleDir, entry.Target == socketDir && !hasSocket: // which are not the workload's
			mounts = append(mounts, ociMount{entry.Target, "tmpfs", "tmpfs", []string{"ro"}})
			continue
		case layout.IsHardware(entry): // gVisor brings its own /sys
			continue
		case entry.Kind == wire.Scratch && (entry.Target == "/tmp" || entry.Target == "/dev/shm"): // or gVisor would bring its own
		case entry.Kind == wire.Writable:
			// Otherwise gVisor keeps the files' times to itself.
			prefix := "dev.gvisor.spec.mount.m" + strconv.Itoa(i) + "."
			annotations[prefix+"source"], annotations[prefix+"type"], annotations[prefix+
				"share"] = entry.Target, "bind", "shared"
		case entry.Kind == wire.ReadOnly && !strings.HasPrefix(entry.Target, "/etc/") && isDir(entry.Source):
			access = "ro"
		default:
			continue
		}
		mounts = append(mounts, ociMount{entry.Target, "bind", entry.Target, []string{"rbind", access}})
	}
	return mounts, annotations
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
