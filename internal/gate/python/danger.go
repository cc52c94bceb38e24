package python

import (
	"slices"

	"github.com/airlock/airlock/internal/gate/reason"
)

// A trait is something that a program does. Those that are dangers are also the
// names of rules, and of entries in [Rules.Tolerate].
type trait = string

const (
	process      trait = "process"
	network      trait = "network"
	dynamicCode  trait = "dynamic-code"
	unpickling   trait = "unpickle"
	nativeCode   trait = "native-code"
	reflection   trait = "reflection"
	environment  trait = "environment"
	outsideWrite trait = "outside-write"
	breakout     trait = "breakout"
	system       trait = "system"

	// These are no danger alone.
	decoding    trait = "decoding"
	ancestry    trait = "ancestry"
	rawSocket   trait = "socket"
	redirection trait = "redirection"
	wholeEnv    trait = "whole environment"
	forking     trait = "forking"
	userList    trait = "user list"
	endlessLoop trait = "endless loop"
)

// A danger is a kind of thing that is understood well enough to be called
// harmful. The table denies nothing, since the allow-lists do that.
type danger struct {
	trait      trait
	effect     string // completes "NAME ..."
	names      string // modules and members, with all below them
	attributes string // on any value
}

var dangers = []danger{
	{
		process, "starts or controls other programs; run the command by itself, so that the gate can read it",
		`subprocess pty pexpect sh plumbum commands multiprocessing webbrowser pipes _posixsubprocess pip ensurepip
		os.system os.popen os.fork os.forkpty os.kill os.killpg os.startfile os.posix_spawn os.posix_spawnp
		os.execl os.execle os.execlp os.execlpe os.execv os.execve os.execvp os.execvpe
		os.spawnl os.spawnle os.spawnlp os.spawnlpe os.spawnv os.spawnve os.spawnvp os.spawnvpe
		asyncio.create_subprocess_exec asyncio.create_subprocess_shell concurrent.futures.ProcessPoolExecutor
		platform.popen numpy.distutils numpy.f2py pandas.read_clipboard`,
		"system popen Popen check_output check_call getoutput subprocess_exec subprocess_shell to_clipboard",
	},
	{
		network, "uses the network; work on files that are already here",
		`socket socketserver ssl urllib.request urllib2 urllib3 http.client http.server ftplib smtplib poplib imaplib
		telnetlib xmlrpc requests httpx aiohttp paramiko websocket websockets boto3 dns scapy logging.handlers
		asyncio.open_connection asyncio.start_server asyncio.open_unix_connection numpy.DataSource
		pandas.read_html pandas.read_sql_table seaborn.load_dataset`,
		"urlopen urlretrieve create_connection create_server sock_connect getaddrinfo",
	},
	{
		dynamicCode, "runs code that is made at run time; write that code out instead",
		`builtins.eval builtins.exec builtins.compile builtins.__import__ builtins.breakpoint importlib imp runpy code codeop
		pdb bdb cProfile profile timeit trace doctest zipimport pkgutil pydoc types.FunctionType types.CodeType
		typing.get_type_hints typing.ForwardRef logging.config pandas.eval numpy.testing.runstring`,
		"eval exec __import__ __code__ load_module exec_module import_module",
	},
	{
		unpickling, "can run any code that the data holds; use JSON or CSV",
		`pickle cPickle dill cloudpickle marshal shelve jsonpickle joblib.load torch.load yaml.unsafe_load yaml.load
		pandas.read_pickle pandas.read_hdf pandas.HDFStore`,
		"allow_pickle __reduce__ __reduce_ex__",
	},
	{
		nativeCode, "reaches raw memory or machine code; use plain Python",
		"ctypes cffi mmap numpy.ctypeslib numpy.lib.stride_tricks.as_strided",
		"ctypes cffi load_extension enable_load_extension",
	},
	{
		reflection, "reaches the interpreter's inner objects; name what you need directly",
		`sys.modules sys._getframe sys._current_frames sys.settrace sys.setprofile sys.meta_path sys.path_hooks gc.get_objects
		gc.get_referrers gc.get_referents inspect.currentframe inspect.stack operator.methodcaller`,
		"__subclasses__ __closure__ __loader__ __getattribute__ gi_frame cr_frame ag_frame tb_frame f_back " +
			"f_locals f_globals",
	},
	{
		environment, "reads or changes the environment, where keys are kept; pass values in the code or a file",
		"os.environ os.environb os.getenv os.getenvb os.putenv os.unsetenv os.path.expandvars",
		"environ",
	},
	{
		breakout, "is the usual way to get at forbidden builtins and modules; import what you need",
		"builtins.__builtins__ builtins.__loader__",
		"__globals__ __builtins__ f_builtins func_globals",
	},
	{
		system, "changes who the process is, or reads stored passwords; no task here needs that",
		`os.setuid os.seteuid os.setreuid os.setresuid os.setgid os.setegid os.setregid os.setresgid os.setgroups
		os.chroot os.setns os.unshare os.mknod spwd keyring secretstorage browser_cookie3 pynput`,
		"",
	},
}

// moduleNames are what libraries call the modules that they import.
const moduleNames = `os sys posix posixpath builtins bltns subprocess socket shutil importlib inspect pickle ctypes
	modules functools operator codecs tempfile urllib threading`

// exitAttributes lead, on some allowed library's objects, to a module, a file or
// an evaluation. A program cannot make them safe by defining them too.
const exitAttributes = `parser _flavour _accessor _globber _evaluate _module _convert_ obj mro zip fid dump
	gi_code cr_code ag_code f_code func_code func_closure func_dict func_defaults cell_contents get_field vformat register dispatch
	canvas manager style set_usetex set_backend print_figure backend backend_mod rcParams env
	to_pickle to_hdf to_stata to_orc to_xml to_iceberg symlink_to hardlink_to link_to lchmod from_uri copy_into move_into
	getfield setfield setflags _ctypes _constructor _mgr _data _selected_obj _obj_with_exclusions
	_apply_str _agg_general _op_via_apply _get_plot_backend _python_apply_general _raw_path _raw_paths _str _loop
	baseFilename _open _builtin_open _style _fmt loadTestsFromName loadTestsFromNames discover _testMethodName
	shapes _attach_methods _attach_argparser_methods _construct_argparser _parse_arg_template _ctor_param`

const ancestryAttributes = "__base__ __bases__ __mro__ mro"

// traitNames are names that matter only in a [combination].
var traitNames = []struct {
	trait trait
	names string
}{
	{decoding, `base64.b64decode base64.b32decode base64.b16decode base64.b85decode base64.a85decode base64.decodebytes
		base64.urlsafe_b64decode binascii.unhexlify binascii.a2b_base64 codecs.decode zlib.decompress gzip.decompress
		bz2.decompress lzma.decompress`},
	{rawSocket, "socket.socket socket.create_connection socket.create_server"},
	{redirection, "os.dup2 pty.spawn"},
	{forking, "os.fork"},
}

// A combination is harmful even where each half is tolerated.
type combination struct {
	first, second trait
	rule, message string
}

var combinations = []combination{
	{network, dynamicCode, "download-exec",
		"the program uses the network and runs code made at run time; save the download and read it first"},
	{network, unpickling, "download-exec", "the program uses the network and unpickles, which runs code; use JSON"},
	{decoding, dynamicCode, "hidden-code",
		"the program decodes data and runs code made at run time; write that code out"},
	{decoding, unpickling, "hidden-code", "the program decodes data and unpickles it, which runs code; use JSON"},
	{decoding, process, "hidden-code", "the program decodes data and starts a command; write the command out"},
	{rawSocket, redirection, "remote-shell",
		"the program ties a socket to a program's input and output, as a remote shell does"},
	{network, wholeEnv, "exfiltration",
		"the program reads the whole environment and uses the network; pass only what is needed"},
	{network, userList, "exfiltration",
		"the program reads the machine's list of users and uses the network; it must not leave"},
	{ancestry, reflection, "breakout",
		"the program climbs to a base class and lists its subclasses, which reaches forbidden ones; import " +
			"what you need"},
	{forking, endlessLoop, "fork-bomb", "the program forks in a loop without end"},
}

func dangerOf(name string) *danger { return dangerBelow(name, "") }

// dangerBelow finds the danger of name or of a module above it, up to but not
// including one that the rules allow.
func dangerBelow(name, allowed string) *danger {
	for ; name != "" && name != allowed; name, _ = splitLast(name) {
		for i := range dangers {
			if hasWord(dangers[i].names, name) {
				return &dangers[i]
			}
		}
	}
	return nil
}

func attributeDanger(name string) *danger {
	for i := range dangers {
		if hasWord(dangers[i].attributes, name) {
			return &dangers[i]
		}
	}
	return nil
}

func (c *checker) endanger(d *danger, line int, what string) {
	c.reportTrait(d.trait, line, "%s %s", what, d.effect)
}

// reportTrait denies something dangerous, as harmful unless the rules tolerate it.
func (c *checker) reportTrait(t trait, line int, format string, args ...any) {
	c.note(t, line)
	kind := reason.Harmful
	if slices.Contains(c.rules.Tolerate, t) {
		kind = reason.Unknown
	}
	c.report(kind, t, line, format, args...)
}

func (c *checker) noteTraits(name string, line int) {
	for _, row := range traitNames {
		if hasWord(row.names, name) {
			c.note(row.trait, line)
		}
	}
}

func (c *checker) note(t trait, line int) {
	if c.traits == nil {
		c.traits = map[trait]int{}
	}
	if c.traits[t] == 0 {
		c.traits[t] = c.outerLine(line)
	}
}

func (q *inquiry) combine() {
	for _, both := range combinations {
		if first, second := q.traits[both.first], q.traits[both.second]; first > 0 && second > 0 {
			q.reasons.Addf(reason.Harmful, "python."+both.rule, max(first, second), "%s", both.message)
		}
	}
}
