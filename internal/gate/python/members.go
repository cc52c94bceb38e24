package python

// wholeModules only compute, and hold no other module under a public name.
const wholeModules = "bisect cmath colorsys heapq itertools math unicodedata"

// standardMembers is what strict allows of the standard library. A comment says
// what is left out of the next row, and why.
var standardMembers = []memberRow{
	{"__future__", "annotations division print_function"},
	{"abc", "ABC ABCMeta abstractmethod"},
	// FileType opens what the command line names.
	{"argparse", "ArgumentParser ArgumentTypeError Namespace"},
	{"array", "array typecodes"},
	{"ast", "literal_eval"},
	{"base64",
		`a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode b32hexencode b64decode b64encode b85decode
		b85encode decode decodebytes encode encodebytes standard_b64decode standard_b64encode urlsafe_b64decode
		urlsafe_b64encode z85decode z85encode`},
	{"binascii", "Error a2b_base64 b2a_base64 crc32 hexlify unhexlify"},
	{"bz2", "compress decompress open"},
	{"calendar", "Calendar day_abbr day_name isleap leapdays month month_abbr month_name monthcalendar monthrange " +
		"timegm weekday"},
	// UserString formats a template that cannot be followed.
	{"collections", "ChainMap Counter OrderedDict UserDict UserList defaultdict deque namedtuple"},
	{"collections.abc",
		`AsyncGenerator AsyncIterable AsyncIterator Awaitable Buffer ByteString Callable Collection Container Coroutine
		Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping MutableSequence MutableSet
		Reversible Sequence Set Sized ValuesView`},
	// chdir would move the work folder.
	{"contextlib", "ExitStack closing contextmanager nullcontext redirect_stderr redirect_stdout suppress"},
	{"copy", "copy deepcopy"},
	{"csv",
		`Dialect DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC QUOTE_NOTNULL QUOTE_STRINGS
		Sniffer excel excel_tab field_size_limit get_dialect list_dialects reader register_dialect unix_dialect
		unregister_dialect writer`},
	// make_dataclass compiles names from strings, and fields lets them be changed.
	{"dataclasses", "FrozenInstanceError asdict astuple dataclass field is_dataclass replace"},
	{"datetime", "MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo"},
	{"decimal",
		`BasicContext Clamped Context ConversionSyntax Decimal DecimalException DecimalTuple DefaultContext DivisionByZero
		DivisionImpossible DivisionUndefined ExtendedContext FloatOperation HAVE_CONTEXTVAR HAVE_THREADS Inexact
		InvalidContext InvalidOperation MAX_EMAX MAX_PREC MIN_EMIN MIN_ETINY Overflow ROUND_05UP ROUND_CEILING ROUND_DOWN
		ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP Rounded Subnormal Underflow getcontext localcontext
		setcontext`},
	{"difflib",
		`Differ HtmlDiff IS_CHARACTER_JUNK IS_LINE_JUNK Match SequenceMatcher context_diff diff_bytes get_close_matches ndiff
		restore unified_diff`},
	{"enum", "Enum Flag IntEnum IntFlag StrEnum auto unique"},
	{"fnmatch", "filter fnmatch fnmatchcase translate"},
	{"fractions", "Fraction"},
	// singledispatch evaluates annotations, and update_wrapper fetches attributes by name.
	{"functools", "cache cached_property cmp_to_key lru_cache partial reduce total_ordering wraps"},
	{"glob", "escape glob iglob"},
	{"graphlib", "CycleError TopologicalSorter"},
	{"gzip", "compress decompress open"},
	{"hashlib",
		`algorithms_available algorithms_guaranteed blake2b blake2s file_digest md5 new pbkdf2_hmac sha1 sha224 sha256 sha384
		sha3_224 sha3_256 sha3_384 sha3_512 sha512 shake_128 shake_256`},
	{"hmac", "compare_digest digest new"},
	{"html", "escape unescape"},
	{"io", "BytesIO SEEK_CUR SEEK_END SEEK_SET StringIO TextIOWrapper open"},
	{"ipaddress",
		`AddressValueError IPV4LENGTH IPV6LENGTH IPv4Address IPv4Interface IPv4Network IPv6Address IPv6Interface IPv6Network
		NetmaskValueError collapse_addresses get_mixed_type_key ip_address ip_interface ip_network summarize_address_range
		v4_int_to_packed v6_int_to_packed`},
	{"json", "JSONDecodeError JSONDecoder JSONEncoder dump dumps load loads"},
	{"keyword", "iskeyword kwlist"},
	// No config, which imports by name, and no handlers, which use the network.
	{"logging", `CRITICAL DEBUG ERROR FileHandler Formatter INFO NOTSET NullHandler StreamHandler WARNING basicConfig
		critical debug disable error exception getLogger info log warning`},
	{"lzma", "compress decompress open"},
	{"numbers", "Complex Integral Number Rational Real"},
	// methodcaller calls a method by name.
	{"operator",
		`abs add and_ attrgetter call concat contains countOf delitem eq floordiv ge getitem gt iadd iand iconcat ifloordiv
		ilshift imatmul imod imul index indexOf inv invert ior ipow irshift is_ is_not isub itemgetter itruediv ixor le
		length_hint lshift lt matmul mod mul ne neg not_ or_ pos pow rshift setitem sub truediv truth xor`},
	// Files only, and each path is checked.
	{"os", "fspath getcwd linesep listdir makedirs mkdir remove rename replace rmdir sep stat unlink urandom " +
		"walk cpu_count"},
	{"os.path",
		`abspath basename dirname exists expanduser getmtime getsize isabs isdir isfile join normpath realpath relpath sep
		split splitext`},
	{"pathlib", "Path PosixPath PurePath PurePosixPath"},
	{"pprint", "pformat pp pprint"},
	{"queue", "Empty Full LifoQueue PriorityQueue Queue ShutDown SimpleQueue"},
	{"random",
		`Random SystemRandom betavariate binomialvariate choice choices expovariate gammavariate gauss getrandbits getstate
		lognormvariate normalvariate paretovariate randbytes randint random randrange sample seed setstate shuffle triangular
		uniform vonmisesvariate weibullvariate`},
	{"re",
		`A ASCII DOTALL I IGNORECASE L LOCALE M MULTILINE Match NOFLAG Pattern PatternError RegexFlag S U UNICODE VERBOSE X
		compile error escape findall finditer fullmatch match purge search split sub subn`},
	{"secrets", "SystemRandom choice compare_digest randbelow randbits token_bytes token_hex token_urlsafe"},
	// Connection opens a file unchecked.
	{"sqlite3", "DatabaseError Error IntegrityError OperationalError ProgrammingError Row connect sqlite_version"},
	{"statistics",
		`NormalDist StatisticsError correlation covariance fmean geometric_mean harmonic_mean kde kde_random linear_regression
		mean median median_grouped median_high median_low mode multimode pstdev pvariance quantiles stdev variance`},
	// Formatter hands out the attributes that a template names.
	{"string",
		`Template ascii_letters ascii_lowercase ascii_uppercase capwords digits hexdigits octdigits printable punctuation
		whitespace`},
	{"struct", "Struct calcsize error iter_unpack pack pack_into unpack unpack_from"},
	{"sys",
		`argv byteorder exit float_info getrecursionlimit getsizeof int_info maxsize maxunicode platform set_int_max_str_digits
		setrecursionlimit stderr stdin stdout version version_info`},
	{"textwrap", "TextWrapper dedent fill indent shorten wrap"},
	{"time",
		`ctime gmtime localtime mktime monotonic monotonic_ns perf_counter perf_counter_ns process_time sleep strftime strptime
		struct_time time time_ns`},
	{"tomllib", "TOMLDecodeError load loads"},
	{"types", "MappingProxyType NoneType SimpleNamespace"},
	// get_type_hints and ForwardRef evaluate strings.
	{"typing",
		`Annotated Any Callable ClassVar Counter DefaultDict Deque Dict Final FrozenSet Generator Generic Hashable IO Iterable
		Iterator List Literal Mapping NamedTuple NewType NoReturn Optional Protocol Self Sequence Set TYPE_CHECKING TextIO
		Tuple Type TypeAlias TypeVar TypedDict Union cast final overload override`},
	// No mock and no loader, which import by name.
	{"unittest", "SkipTest TestCase expectedFailure main skip skipIf skipUnless"},
	{"urllib", ""},
	{"urllib.parse", "parse_qs parse_qsl quote quote_plus unquote unquote_plus urlencode urljoin urlparse " +
		"urlsplit urlunparse"},
	// uuid1 may start programs to find an address.
	{"uuid", "NAMESPACE_DNS NAMESPACE_URL UUID uuid3 uuid4 uuid5"},
	{"warnings", "catch_warnings filterwarnings simplefilter warn"},
	{"zlib", "adler32 compress crc32 decompress"},
	{"zoneinfo", "ZoneInfo"},
}

// devMembers is what dev allows besides.
var devMembers = []memberRow{
	{"ast", "dump parse unparse walk"},
	// One variable at a time, and none that looks like a credential.
	{"os", "chmod environ getenv getpid name"},
	{"platform", "machine platform python_implementation python_version system"},
	{"shlex", "join quote split"},
	{"shutil", "copy copy2 copyfile copytree move rmtree which"},
	{"sys", "base_prefix executable getdefaultencoding prefix"},
	{"tempfile", "TemporaryDirectory gettempdir mkdtemp"},
	{"traceback", "format_exc print_exc"},
	// The safe loaders build only plain data.
	{"yaml", "YAMLError dump safe_dump safe_load safe_load_all"},
}
