package wire

// Ref names a request.
type Ref struct{ ID uint32 }

// Fields implements [Message].
func (m *Ref) Fields(c *Codec) { Int(c, &m.ID) }

// Stream says what one of a command's three standard streams is.
type Stream uint8

// The kinds of stream.
const (
	Null Stream = iota
	Pipe
	Terminal
	Merged // errors go down the pipe of the output, which keeps their order
)

// Start runs a command. Its descriptors are one for each [Pipe] stream, and then,
// if it needs a terminal made, a pipe that brings the keys and one for the screen.
// Without Argv it only starts the watch over the limits, and is never answered.
type Start struct {
	Ref
	Argv, Env []string
	Dir       string
	Streams   [3]Stream
	// Main says that the sandbox ends with this command.
	Main bool
	// Console gives it the terminal that the guest was started on.
	Console bool
	Size    Size
	// Termios is the terminal's mode, as Linux lays it out, or empty for the default.
	Termios []byte
	// Cooked says that the user's terminal echoes and ends lines itself.
	Cooked bool
	// MeterLater, for the first command, leaves growth on the disk uncounted until [KindMeterDisk].
	MeterLater bool
	// Announce asks for [KindStarted].
	Announce bool
}

// Fields implements [Message].
func (m *Start) Fields(c *Codec) {
	m.Ref.Fields(c)
	List(c, &m.Argv, Bytes)
	List(c, &m.Env, Bytes)
	Bytes(c, &m.Dir)
	for i := range m.Streams {
		Int(c, &m.Streams[i])
	}
	Bool(c, &m.Main)
	Bool(c, &m.Console)
	m.Size.Fields(c)
	Bytes(c, &m.Termios)
	Bool(c, &m.Cooked)
	Bool(c, &m.MeterLater)
	Bool(c, &m.Announce)
}

// Started gives the id of a command's process.
type Started struct {
	Ref
	PID int
}

// Fields implements [Message].
func (m *Started) Fields(c *Codec) {
	m.Ref.Fields(c)
	Int(c, &m.PID)
}

// Size is a terminal's.
type Size struct{ Rows, Columns uint16 }

// Fields implements [Message].
func (m *Size) Fields(c *Codec) {
	Int(c, &m.Rows)
	Int(c, &m.Columns)
}

// Resize changes the size of a command's terminal.
type Resize struct {
	Ref
	Size
}

// Fields implements [Message].
func (m *Resize) Fields(c *Codec) {
	m.Ref.Fields(c)
	m.Size.Fields(c)
}

// Signal is sent to a command's process group.
type Signal struct {
	Ref
	Number int
}

// Fields implements [Message].
func (m *Signal) Fields(c *Codec) {
	m.Ref.Fields(c)
	Int(c, &m.Number)
}

// Op is an operation on a file.
type Op uint8

// The operations, and what goes through their pipe.
const (
	OpRead      Op = iota // the content comes out
	OpWrite               // the content goes in
	OpList                // a [FileInfo] comes out for each entry
	OpStat                // one [FileInfo] comes out
	OpLstat               // the same, for a link itself
	OpWatch               // [ChangeBegin] comes out, and then each change, until the pipe is closed
	OpWatchTree           // the same, with the folders below
	OpRemove              // nothing comes out of this or the following
	OpMkdir
	OpSymlink // to Other
	OpChmod
	OpRename    // to Other
	OpSetXattrs // in place of those whose names start with Other
)

// FileOp is an operation with the workload's rights. Its descriptor is a pipe.
type FileOp struct {
	Ref
	Op     Op
	Path   string
	Mode   uint32 // for a new file or folder, or for OpChmod
	Other  string
	Xattrs []Xattr
}

// Fields implements [Message].
func (m *FileOp) Fields(c *Codec) {
	m.Ref.Fields(c)
	Int(c, &m.Op)
	Bytes(c, &m.Path)
	Int(c, &m.Mode)
	Bytes(c, &m.Other)
	List(c, &m.Xattrs, xattr)
}

// An Xattr is an extended attribute in the "user." namespace, which its Name leaves out.
type Xattr struct{ Name, Value string }

func xattr(c *Codec, x *Xattr) {
	Bytes(c, &x.Name)
	Bytes(c, &x.Value)
}

// FileInfo describes a file. Mode is as stat(2) has it.
type FileInfo struct {
	Name, Link  string
	Mode        uint32
	Size, Nanos int64
	Own         bool
	Xattrs      []Xattr
}

// Fields implements [Message].
func (m *FileInfo) Fields(c *Codec) {
	Bytes(c, &m.Name)
	Bytes(c, &m.Link)
	Int(c, &m.Mode)
	Int(c, &m.Size)
	Int(c, &m.Nanos)
	Bool(c, &m.Own)
	List(c, &m.Xattrs, xattr)
}

// A change below a watched folder is one of these letters, a relative path and a NUL.
const (
	ChangeBegin  = 'b' // the watch is in place
	ChangeCreate = 'c'
	ChangeWrite  = 'w'
	ChangeRemove = 'd'
	ChangeRename = 'r' // the old name; the new one is created
	ChangeChmod  = 'm'
)

// Done answers a request. All that was written to its pipes until then is in
// them, and the events until then have been sent.
type Done struct {
	Ref
	Code int    // a command's exit code
	Hit  string // the name of a limit
	// Failure has a Step if the request failed, or its command never started.
	Failure Failure
}

// Fields implements [Message].
func (m *Done) Fields(c *Codec) {
	m.Ref.Fields(c)
	Int(c, &m.Code)
	Bytes(c, &m.Hit)
	m.Failure.Fields(c)
}
