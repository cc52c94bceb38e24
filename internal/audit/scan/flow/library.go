package flow

import (
	"maps"
	"path"
	"strconv"
	"strings"
	"sync"
)

// A row gives one meaning to several names, which are separated by spaces.
type row[T any] struct {
	names   string
	meaning T
}

// A table is built from its rows when it is first used.
type table[T any] struct {
	once   sync.Once
	byName map[string]T
}

func (t *table[T]) get(name string, rows func() []row[T]) T {
	t.once.Do(func() {
		t.byName = map[string]T{}
		for _, row := range rows() {
			for name := range strings.FieldsSeq(row.names) {
				t.byName[name] = row.meaning
			}
		}
	})
	return t.byName[name]
}

var library table[effect]

// effectOf returns what the library function with a canonical name does, or nil.
func effectOf(ref string) effect { return library.get(ref, libraryRows) }

func libraryRows() []row[effect] {
	return []row[effect]{
		// Sources.
		{"os.getenv Deno.env.get", getVariable},
		{"dotenv.dotenv_values", source(projectSecret, "the project's secrets")},
		{"socket.gethostname socket.getfqdn getpass.getuser os.getlogin os.uname platform.node platform.uname " +
			"os.hostname os.userInfo os.networkInterfaces", source(identity, "the user's name or host")},
		{"netrc.netrc", func(m *machine, a arguments) *value { return m.read(a.at, text("~/.netrc")) }},
		{"boto3.Session().get_credentials boto3.session.Session().get_credentials", func(m *machine, a arguments) *value { return m.variable(a.at, "AWS_SECRET_ACCESS_KEY") }},
		{"input", func(m *machine, _ arguments) *value { return mix(m.stdin) }},

		// Paths.
		{"pathlib.Path.home Path.home os.homedir", func(*machine, arguments) *value { return text("~") }},
		{"tempfile.gettempdir os.tmpdir", func(*machine, arguments) *value { return text("/tmp") }},
		{"tempfile.mktemp tempfile.mkstemp tempfile.mkdtemp tempfile.NamedTemporaryFile tempfile.TemporaryDirectory " +
			"fs.mkdtemp fs.mkdtempSync", func(m *machine, _ arguments) *value { return m.temporary() }},
		{"path.join path.resolve pathlib.Path pathlib.PurePath Path", func(m *machine, a arguments) *value {
			return m.join("/", a.positional...)
		}},
		{"path.dirname", func(_ *machine, a arguments) *value { return a.get(0).mapped(path.Dir) }},
		{"os.listdir os.scandir os.walk fs.readdir fs.readdirSync", func(_ *machine, a arguments) *value {
			return merge(a.get(0), &value{})
		}},
		{"path.expanduser path.expandvars path.abspath path.realpath path.normpath path.normalize glob.glob " +
			"glob.iglob str String dict list tuple set sorted iter next enumerate util.promisify Object.keys " +
			"Object.entries Object.values Object.fromEntries Array.from Promise.resolve Promise.all shlex.quote " +
			"copy.deepcopy", same},

		// Files.
		{"open io.open codecs.open os.open fs.open fs.openSync", openPath},
		{"fs.readFile fs.readFileSync fs.createReadStream fs.readJson fs.readJsonSync Deno.readTextFile " +
			"Deno.readTextFileSync Deno.readFile Bun.file sqlite3.connect", func(m *machine, a arguments) *value {
			return m.readPath(a.at, a.get(0))
		}},
		{"fs.writeFile fs.writeFileSync fs.appendFile fs.appendFileSync fs.outputFile fs.writeJson fs.writeJsonSync " +
			"Deno.writeTextFile Bun.write", func(m *machine, a arguments) *value {
			return m.write(a.at, a.get(0),
				a.get(1))
		}},
		{"fs.createWriteStream", func(m *machine, a arguments) *value { return m.opened(a.at, a.get(0), true) }},
		{"shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move fs.copyFile fs.copyFileSync fs.cp " +
			"fs.cpSync fs.renameSync os.rename os.replace", func(m *machine, a arguments) *value {
			return m.write(a.at, a.get(1), m.read(a.at, a.get(0)))
		}},
		{"shutil.make_archive", func(m *machine, a arguments) *value { return m.read(a.at, a.get(2, "root_dir")) }},
		{"tarfile.open zipfile.ZipFile", func(_ *machine, a arguments) *value {
			return &value{ref: "$archive", texts: a.get(0).texts, items: []*value{a.get(0, "fileobj")}}
		}},
		{"json.dump yaml.dump yaml.safe_dump shutil.copyfileobj", func(m *machine, a arguments) *value {
			return m.writeTo(a.at, a.get(1), a.get(0))
		}},
		{"print", func(m *machine, a arguments) *value { return m.writeTo(a.at, a.get(-1, "file"), a.get(0)) }},
		{"shutil.rmtree fs.rm fs.rmSync fs.rmdirSync fs.removeSync", func(m *machine, a arguments) *value {
			return m.remove(a.at, a.get(0))
		}},

		// The network.
		{"requests requests.get requests.post requests.put requests.patch requests.delete requests.head " +
			"requests.request requests.stream fetch navigator.sendBeacon aiohttp.request urllib.request.urlopen " +
			"urllib.urlopen urllib3.request webbrowser.open", request},
		{"URL url.URL", func(_ *machine, a arguments) *value { return merge(a.get(0).shallow(), a.get(1).shallow()) }},
		{"urllib.request.Request Request http.request http.get", openRequest},
		{"urllib.request.urlretrieve", func(m *machine, a arguments) *value {
			return m.write(a.at, a.get(1),
				request(m, a))
		}},
		{"requests.Session requests.session requests.Client requests.AsyncClient requests.create " +
			"aiohttp.ClientSession urllib3.PoolManager urllib.request.build_opener http.client.HTTPConnection " +
			"http.client.HTTPSConnection smtplib.SMTP smtplib.SMTP_SSL ftplib.FTP XMLHttpRequest", openClient},
		{"socket.socket socket.create_connection net.connect net.createConnection net.Socket tls.connect " +
			"dgram.createSocket WebSocket ws websocket.create_connection websockets.connect asyncio.open_connection", openSocket},
		{"socket.gethostbyname socket.getaddrinfo dns.resolver.resolve dns.resolver.query dns.lookup dns.resolve " +
			"dns.resolve4 dns.resolveTxt", func(m *machine, a arguments) *value { return m.lookUp(a.at, a.get(0)) }},

		// Programs and code.
		{"os.system os.popen subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell " +
			"child_process.exec child_process.execSync subprocess.run subprocess.call subprocess.check_call " +
			"subprocess.check_output subprocess.Popen pty.spawn shelljs.exec", runCommand},
		{"child_process.spawn child_process.spawnSync child_process.execFile child_process.execFileSync execa " +
			"execa.execa asyncio.create_subprocess_exec", runProgram},
		{"os.execv os.execvp os.execve os.execl os.execlp", func(m *machine, a arguments) *value {
			return m.command(a.at, append([]*value{a.get(0)}, a.words()[min(2, len(a.words())):]...))
		}},
		{"child_process.fork runpy.run_path", func(m *machine, a arguments) *value {
			return m.runScript(a.at,
				m.language, a.get(0), nil)
		}},
		{"Function", func(m *machine, a arguments) *value { // its body comes after its parameters
			a.positional = a.positional[max(len(a.positional)-1, 0):]
			return evaluate(m, a)
		}},
		{"eval exec vm.runInThisContext vm.runInNewContext vm.runInContext vm.Script module._compile", evaluate},
		{"pickle.loads", func(m *machine, a arguments) *value { m.runs(a.at, a.get(0)); return mix(a.get(0)) }},
		{"marshal.loads", assembler("compiled code")},
		{"compile", same},
		{"os.dup2", func(m *machine, a arguments) *value { return m.attach(a.at, a.get(0)) }},
		{"require import __import__ importlib.import_module module.createRequire() createRequire()", importByName},
		{"getattr Reflect.get", func(m *machine, a arguments) *value { return m.index(a.at, a.get(0), a.get(1)) }},
		{"Promise", promise},
		{resolver, func(_ *machine, a arguments) *value { a.receiver.add(a.get(0)); return &value{} }},

		// Encodings.
		{"base64.b64decode base64.urlsafe_b64decode base64.standard_b64decode base64.decodebytes " +
			"binascii.a2b_base64 atob", decoder(fromBase64)},
		{"bytes.fromhex bytearray.fromhex binascii.unhexlify binascii.a2b_hex base64.b16decode", decoder(fromHex)},
		{"base64.b32decode base64.b85decode base64.a85decode zlib.decompress gzip.decompress bz2.decompress " +
			"lzma.decompress zlib.inflateSync zlib.gunzipSync zlib.inflateRawSync zlib.brotliDecompressSync",
			decoder(nil)},
		{"Buffer.from Buffer codecs.decode", decodeByName},
		{"bytes bytearray", toBytes},
		{"unescape decodeURIComponent urllib.parse.unquote", func(m *machine, a arguments) *value {
			return a.get(0).plus(assembler("escaped text")(m, a).marks)
		}},
		{"crypto.createDecipheriv crypto.createDecipher", assembler("deciphered text")},
		{"chr String.fromCharCode String.fromCodePoint", fromCodes},
		{"base64.b64encode base64.urlsafe_b64encode base64.b32encode base64.b85encode base64.encodebytes " +
			"binascii.hexlify binascii.b2a_base64 btoa", encode},
		{"json.dumps JSON.stringify", func(_ *machine, a arguments) *value { return serialised(a.get(0)) }},
		{"Object.assign", func(_ *machine, a arguments) *value { return update(a.get(0), a.all()) }},

		// What comes out of these says next to nothing about what went in.
		{"len bool int float isinstance type hash Boolean Number parseInt path.exists path.isfile path.isdir " +
			"path.getsize fs.existsSync fs.statSync os.stat hashlib.sha256 hmac.new crypto.createHmac console.log " +
			"console.error", nothing},
	}
}

func nothing(*machine, arguments) *value { return &value{} }

func same(_ *machine, a arguments) *value {
	if len(a.named) > 0 && len(a.positional) == 0 {
		return &value{fields: maps.Clone(a.named), marks: mix(a.all()...).marks} // dict(key=value)
	}
	return a.get(0).plus(mix(a.all()...).marks)
}

func source(origin origin, what string) effect {
	return func(m *machine, a arguments) *value { return m.marked(a.at, origin, what) }
}

func getVariable(m *machine, a arguments) *value {
	v := m.index(a.at, &value{ref: environ}, a.get(0))
	if len(a.all()) > 1 {
		return merge(v, a.get(1, "default"))
	}
	return v
}

func (m *machine) temporary() *value {
	m.counter++
	return &value{ref: openFile, texts: []string{"/tmp/" + unknown + strconv.Itoa(m.counter)}}
}

func openPath(m *machine, a arguments) *value {
	mode := a.get(1, "mode")
	return m.opened(a.at, a.get(0, "file"), strings.ContainsAny(mode.text(), "wax+") ||
		strings.Contains(mode.ref, "O_WR"))
}
