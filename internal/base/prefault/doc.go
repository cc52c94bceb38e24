// Package prefault has the kernel hand over the start of the heap in one call,
// where a short command would take a fault for each page. It imports so little
// that it is initialised before the libraries that allocate.
package prefault
