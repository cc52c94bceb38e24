package python

// specialAttributes are the special names that a class may define: operators,
// conversions and protocols, but none that steers attribute look-up.
const specialAttributes = `
	__abs__ __add__ __aenter__ __aexit__ __aiter__ __all__ __and__ __anext__ __await__ __bool__ __bytes__ __call__
	__ceil__ __class__ __complex__ __contains__ __delitem__ __divmod__ __doc__ __enter__ __eq__ __exit__ __float__
	__floor__ __floordiv__ __format__ __ge__ __getitem__ __gt__ __hash__ __iadd__ __iand__ __ifloordiv__ __ilshift__
	__imatmul__ __imod__ __imul__ __index__ __init__ __int__ __invert__ __ior__ __ipow__ __irshift__ __isub__ __iter__
	__itruediv__ __ixor__ __le__ __len__ __lshift__ __lt__ __matmul__ __missing__ __mod__ __module__ __mul__ __name__
	__ne__ __neg__ __new__ __next__ __or__ __pos__ __post_init__ __pow__ __qualname__ __radd__ __rand__ __rdivmod__
	__repr__ __reversed__ __rfloordiv__ __rlshift__ __rmatmul__ __rmod__ __rmul__ __ror__ __round__ __rpow__ __rrshift__
	__rshift__ __rsub__ __rtruediv__ __rxor__ __setitem__ __slots__ __str__ __sub__ __truediv__ __trunc__ __version__
	__xor__`

// standardAttributes are those of the builtin types, and then those of the
// objects that standardMembers make.
const standardAttributes = `
	add add_note append args as_integer_ratio bit_count bit_length buffer capitalize casefold center characters_written
	clear close closed conjugate copy count decode deleter denominator detach difference difference_update discard encode
	encoding endswith errno errors expandtabs extend filename filename2 fileno find flush format format_map from_bytes
	fromhex fromkeys get getbuffer getter getvalue hex imag index indices insert intersection intersection_update
	is_integer isalnum isalpha isascii isatty isdecimal isdigit isdisjoint isidentifier islower isnumeric isprintable
	isspace issubset issuperset istitle isupper items join keys line_buffering ljust lower lstrip maketrans name newlines
	numerator partition pop popitem read read1 readable readinto readinto1 readline readlines real reconfigure remove
	removeprefix removesuffix replace reverse rfind rindex rjust rpartition rsplit rstrip seek seekable send setdefault
	setter sort split splitlines start startswith step stop strerror strip swapcase symmetric_difference
	symmetric_difference_update tell throw title to_bytes translate truncate union update upper value values
	with_traceback writable write write_through writelines zfill

	absolute address_exclude adjusted anchor appendleft as_posix as_tuple as_uri astimezone betavariate binomialvariate
	block_size braceidpattern broadcast_address buffer_info byteswap canonical cdf chmod choice choices colno combine
	compare compare_networks compare_signal compare_total compare_total_mag compressed copy_abs copy_negate copy_sign
	ctime cwd date day days default_factory delimiter dialect dig digest digest_size doc done drive dst elements empty end
	endpos epsilon exists exp expand expanduser exploded expovariate extendleft extrasaction fieldnames find_longest_match
	findall finditer flags fma fold fragment from_decimal from_float from_samples frombytes fromfile fromisocalendar
	fromisoformat fromlist fromordinal fromtimestamp fromunicode full full_match fullmatch gammavariate gauss
	get_grouped_opcodes get_identifiers get_matching_blocks get_nowait get_opcodes get_ready getrandbits getstate geturl
	glob group groupdict groupindex groups hexdigest home hostmask hostname hosts hour idpattern inv_cdf ipv6_mapped
	is_absolute is_active is_block_device is_canonical is_char_device is_dir is_fifo is_file is_finite is_global
	is_infinite is_junction is_link_local is_loopback is_mount is_multicast is_nan is_normal is_private is_qnan
	is_relative_to is_reserved is_signed is_snan is_socket is_subnormal is_symlink is_unspecified is_valid is_zero
	isocalendar isoformat isoweekday itemsize iter_unpack iterdir joinpath lastgroup lastindex limit_denominator line_num
	lineno ln log10 logb logical_and logical_invert logical_or logical_xor lognormvariate lstat mant_dig maps match max
	max_10_exp max_exp max_mag max_prefixlen maxlen mean median microsecond microseconds min min_10_exp min_exp min_mag
	minute mkdir mode month most_common move_to_end msg netloc netmask network_address new_child next_minus next_plus
	next_toward normalize normalvariate now num_addresses number_class open overlap overlaps owner pack pack_into packed
	params parent parents paretovariate parts password path pattern pdf popleft port pos prefixlen prepare put put_nowait
	qsize quantiles quantize query quick_ratio radix randbytes randint random randrange ratio re read_bytes read_text
	reader readlink real_quick_ratio regs relative_to remainder_near rename resolution resolve restkey restval
	reverse_pointer rglob rmdir root rotate rounds safe_substitute same_quantum samefile sample samples scaleb scanner
	scheme search second seconds seed set_seq1 set_seq2 set_seqs setstate shift shuffle shutdown size span sqrt st_atime
	st_atime_ns st_blksize st_blocks st_ctime st_ctime_ns st_dev st_gid st_ino st_mode st_mtime st_mtime_ns st_nlink
	st_rdev st_size st_uid stat static_order stdev stem strftime string strptime sub subn subnet_of subnets substitute
	subtract suffix suffixes supernet supernet_of task_done template time timestamp timetuple timetz tm_gmtoff tm_hour
	tm_isdst tm_mday tm_min tm_mon tm_sec tm_wday tm_yday tm_year tm_zone to_eng_string to_integral to_integral_exact
	to_integral_value tobytes today tofile tolist toordinal total total_seconds touch tounicode triangular typecode tzinfo
	tzname uniform unlink unpack unpack_from username utcfromtimestamp utcnow utcoffset utctimetuple variance version
	vonmisesvariate walk weekday weibullvariate with_hostmask with_name with_netmask with_prefixlen with_stem with_suffix
	write_bytes write_text writeheader writer writerow writerows year zscore _asdict _fields _make _replace add_argument
	cache_clear cache_info from_iterable intercept major micro minor parse_args prec rounding slope enter_context utc`

// serviceAttributes are those of the objects of logging, sqlite3 and unittest.
const serviceAttributes = `
addCleanup addHandler assertAlmostEqual assertCountEqual assertDictEqual assertEqual assertFalse assertGreater
assertGreaterEqual assertIn assertIs assertIsInstance assertIsNone assertIsNot assertIsNotNone assertLess
assertLessEqual assertListEqual assertLogs assertMultiLineEqual assertNoLogs assertNotAlmostEqual assertNotEqual
assertNotIn assertNotIsInstance assertNotRegex assertRaises assertRaisesRegex assertRegex assertSequenceEqual
assertSetEqual assertTrue assertTupleEqual assertWarns assertWarnsRegex commit critical cursor debug description error
exception execute executemany executescript fail fetchall fetchmany fetchone getChild handlers isEnabledFor lastrowid
level maxDiff propagate removeHandler rollback row_factory rowcount setFormatter setLevel setUp setUpClass skipTest
subTest tearDown tearDownClass to_sql total_changes warning`

// devAttributes are those of the objects that devMembers make.
const devAttributes = `
	body cleanup col_offset end_lineno id lineno`
