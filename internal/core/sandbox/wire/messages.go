package wire

// InitName is the program name that turns Airlock into a sandbox's first
// process. Its end of the socket is descriptor [InitSocket].
const (
	InitName   = "airlock-init"
	InitSocket = 3
)

// Under gVisor the first process has this role. Its socket is its standard
// input. If that is a terminal instead, it listens at the path in the variable
// SocketVariable, and writes a NUL byte to the terminal once it does.
const (
	GVisorRole     = "airlock-gvisor-init"
	SocketVariable = "AIRLOCK_SOCKET"
)

// Kind says which message a frame holds.
type Kind uint8

// From the host. KindSetup comes first. A request is a message with an ID, which
// the host picks and the answer repeats.
const (
	KindSetup     Kind = iota + 1 // [Setup]; answered by KindReady
	KindFile                      // [File]
	KindStart                     // [Start]; a request
	KindSignal                    // [Signal]
	KindResize                    // [Resize]
	KindCancel                    // [Ref]; kills one command's processes
	KindFileOp                    // [FileOp]; a request
	KindPause                     // [Ref]; a request
	KindResume                    // ends a pause
	KindKill                      // ends everything; answered by KindExit
	KindMeterDisk                 // see [Start.MeterLater]
	KindKey                       // [Signal] for the foreground job of a terminal that the host keeps
)

// From the guest.
const (
	KindReady   Kind = iota + 32
	KindFailure      // [Failure]; the last message
	KindDone         // [Done]; answers a request
	KindEvents       // [Events]
	KindStopped      // [Ref]; a command with a terminal was suspended
	KindExit         // [Done] of the main command, if any; the last message
	KindStarted      // [Started]; see [Start.Announce]
)

// Setup describes the walls.
type Setup struct {
	Entries []Entry
	// Scratch is the size of all scratch space in bytes; zero leaves it to the kernel.
	Scratch int64
	// BecomeID, if not zero, is the user and group to become once the sources
	// are open. Root starts a guest under its own id, to reach its own folders.
	BecomeID int
	// UID and GID, if UID is not zero, are the command's alone, and the guest
	// stays root. That needs a kernel of the sandbox's own.
	UID, GID   int
	WatchReads bool
	WatchNames []string
	Network    bool
	// Runtime says that the command builds walls of its own from namespaces and
	// mounts, and that its calls make no events.
	Runtime bool
	// Held are the limits that no cgroup holds, which are left to the guest.
	Held Limits
	// Cgroups counts the last of the message's descriptors: files to which each
	// command writes "0", to join. The network's come before them.
	Cgroups int
}

// Fields implements [Message].
func (m *Setup) Fields(c *Codec) {
	List(c, &m.Entries, func(c *Codec, e *Entry) {
		Int(c, &e.Kind)
		Bytes(c, &e.Source)
		Bytes(c, &e.Target)
		List(c, &e.Lower, Bytes[string])
		Bool(c, &e.NeedsLower)
	})
	Int(c, &m.Scratch)
	Int(c, &m.BecomeID)
	Int(c, &m.UID)
	Int(c, &m.GID)
	Bool(c, &m.WatchReads)
	List(c, &m.WatchNames, Bytes)
	Bool(c, &m.Network)
	Bool(c, &m.Runtime)
	Int(c, &m.Held.Memory)
	Int(c, &m.Held.Disk)
	Int(c, &m.Held.Tasks)
	Int(c, &m.Held.MilliCPUs)
	Int(c, &m.Cgroups)
}

// Limits are in bytes, threads and thousandths of a core. Zero is no limit.
type Limits struct {
	Memory, Disk     int64
	Tasks, MilliCPUs int
}

// An Entry is one thing in the sandbox's file system.
type Entry struct {
	Kind   EntryKind
	Source string
	Target string
	Lower  []string // host folders under a Writable entry, topmost first
	// NeedsLower fails the sandbox if Lower cannot be laid under it.
	NeedsLower bool
}

// EntryKind says what an [Entry] is, and what its Source means.
type EntryKind uint8

// The kinds of entry.
const (
	ReadOnly   EntryKind = iota // Source is a host path
	Writable                    // Source is a host path
	Device                      // Source is a host path
	Scratch                     // an empty writable folder
	Link                        // Source is the link's text
	Text                        // Source is the file's content
	HiddenDir                   // an empty folder over what is there
	HiddenFile                  // an empty file over what is there
	Proc                        // the sandbox's own procfs
	Terminals                   // the sandbox's own devpts
)

// File is a piece of a file to write while no process has run yet. It needs no answer.
type File struct {
	Path   string
	Mode   uint32
	Offset int64
	Data   []byte
}

// Fields implements [Message].
func (m *File) Fields(c *Codec) {
	Bytes(c, &m.Path)
	Int(c, &m.Mode)
	Int(c, &m.Offset)
	Bytes(c, &m.Data)
}

// Failure says which step of building the sandbox the kernel refused.
type Failure struct {
	Step  string
	Errno int
}

// Steps for which the host knows a cure.
const (
	StepMount    = "use the mount namespace"
	StepProc     = "mount /proc"
	StepLandlock = "turn on Landlock"
	StepSeccomp  = "install the seccomp filter"
	StepExec     = "run the program"
)

// Fields implements [Message].
func (m *Failure) Fields(c *Codec) {
	Bytes(c, &m.Step)
	Int(c, &m.Errno)
}

// Event is a timeline event, with the timeline's names for its Kind.
type Event struct {
	Nanos      int64
	Kind       string
	PID, PPID  int
	Path, From string
	Argv       []string
	Refused    bool // the place is read-only, or a watched name is not there
	Cut        bool // Argv is not whole
}

// Fields implements [Message].
func (m *Event) Fields(c *Codec) {
	Int(c, &m.Nanos)
	Bytes(c, &m.Kind)
	Int(c, &m.PID)
	Int(c, &m.PPID)
	Bytes(c, &m.Path)
	Bytes(c, &m.From)
	List(c, &m.Argv, Bytes)
	Bool(c, &m.Refused)
	Bool(c, &m.Cut)
}

// Events is a batch of [Event] encodings, one after another.
type Events struct{ Encoded []byte }

// Fields implements [Message].
func (m *Events) Fields(c *Codec) { Bytes(c, &m.Encoded) }
