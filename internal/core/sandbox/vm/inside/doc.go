// Package inside is the init of a virtual machine. It loads the kernel's
// modules, mounts the host's shares, starts package guest as the sandbox's
// first process, and relays between that and the host.
//
// Both stay root in the machine, and the command runs under the user's id. A
// program that imports this package becomes init when the kernel starts it so.
package inside
