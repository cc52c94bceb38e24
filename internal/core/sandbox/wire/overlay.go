package wire

// WorkSuffix, after the Source of a Writable [Entry] with lower folders, names an
// empty folder of the same owner that the kernel works in.
const WorkSuffix = ".work"
