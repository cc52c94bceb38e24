package wire

// WorkSuffix follows the Source of a Writable [Entry] with lower folders to name an
// empty folder of the same owner that the kernel works in.
const WorkSuffix = ".work"
