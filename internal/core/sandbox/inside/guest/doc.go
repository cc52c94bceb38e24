// Package guest is the first process of a sandbox. It builds the file system,
// starts commands behind Landlock and seccomp, watches what they do, holds
// the limits that no cgroup holds, and ends every process at the end.
//
// A program that imports it becomes the guest when started under the name
// [wire.InitName]. That happens during package initialisation, and this
// package imports nothing above the system call layer (no os, fmt or net), so
// Go initialises it before the rest of the program, which then never is.
//
// The guest keeps its capabilities in the sandbox's user namespace. The
// workload has the same user id and none, cannot trace the guest, and cannot
// end it with a signal.
package guest
