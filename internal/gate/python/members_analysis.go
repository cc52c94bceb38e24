package python

// analysisMembers is what strict allows of numpy, pandas and matplotlib. A comment
// says what is left out of the next row, and why.
var analysisMembers = []memberRow{
	// memmap and fromregex open files unchecked; info and test import modules.
	{"numpy",
		`False_ ScalarType True_ abs absolute acos acosh add all allclose amax amin angle any append apply_along_axis
		apply_over_axes arange arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin argpartition argsort
		argwhere around array array2string array_equal array_equiv array_repr array_split array_str asanyarray asarray
		asarray_chkfinite ascontiguousarray asfortranarray asin asinh asmatrix astype atan atan2 atanh atleast_1d atleast_2d
		atleast_3d average bartlett base_repr binary_repr bincount bitwise_and bitwise_count bitwise_invert bitwise_left_shift
		bitwise_not bitwise_or bitwise_right_shift bitwise_xor blackman block bmat bool bool_ broadcast broadcast_arrays
		broadcast_shapes broadcast_to busday_count busday_offset busdaycalendar byte bytes_ c_ can_cast cbrt cdouble ceil
		character choose clip clongdouble column_stack common_type complex128 complex256 complex64 complexfloating compress
		concat concatenate conj conjugate convolve copy copysign copyto corrcoef correlate cos cosh count_nonzero cov cross
		csingle cumprod cumsum cumulative_prod cumulative_sum datetime64 datetime_as_string datetime_data deg2rad degrees
		delete diag diag_indices diag_indices_from diagflat diagonal diff digitize divide divmod dot double dsplit dstack
		dtype e ediff1d einsum einsum_path empty empty_like equal errstate euler_gamma exp exp2 expand_dims expm1 extract eye
		fabs fill_diagonal finfo fix flatnonzero flexible flip fliplr flipud float128 float16 float32 float64 float_power
		floating floor floor_divide fmax fmin fmod format_float_positional format_float_scientific frexp frombuffer fromfile
		fromfunction fromiter frompyfunc fromstring full full_like gcd generic genfromtxt geomspace get_printoptions
		getbufsize geterr gradient greater greater_equal half hamming hanning heaviside histogram histogram2d
		histogram_bin_edges histogramdd hsplit hstack hypot i0 identity iinfo imag index_exp indices inexact inf inner insert
		int16 int32 int64 int8 int_ intc integer interp intersect1d intp invert is_busday isclose iscomplex iscomplexobj
		isdtype isfinite isfortran isin isinf isnan isnat isneginf isposinf isreal isrealobj isscalar issubdtype iterable ix_
		kaiser kron lcm ldexp left_shift less less_equal lexsort linspace little_endian load loadtxt log log10 log1p log2
		logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logspace long longdouble longlong mask_indices
		matmul matrix matrix_transpose matvec max maximum may_share_memory mean median meshgrid mgrid min min_scalar_type
		minimum mintypecode mod modf moveaxis multiply nan nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean
		nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar ndarray ndenumerate ndim ndindex nditer
		negative newaxis nextafter nonzero not_equal number object_ ogrid ones ones_like outer packbits pad partition
		percentile permute_dims pi piecewise place poly poly1d polyadd polyder polydiv polyfit polyint polymul polysub polyval
		positive pow power printoptions prod promote_types ptp put put_along_axis putmask quantile r_ rad2deg radians ravel
		ravel_multi_index real real_if_close reciprocal remainder repeat require reshape resize result_type right_shift rint
		roll rollaxis roots rot90 round s_ save savetxt savez savez_compressed sctypeDict searchsorted select set_printoptions
		setbufsize setdiff1d seterr setxor1d shape shares_memory short sign signbit signedinteger sin sinc single sinh size
		sort sort_complex spacing split sqrt square squeeze stack std str_ subtract sum swapaxes take take_along_axis tan tanh
		tensordot tile timedelta64 trace transpose trapezoid tri tril tril_indices tril_indices_from trim_zeros triu
		triu_indices triu_indices_from true_divide trunc typecodes typename ubyte ufunc uint uint16 uint32 uint64 uint8 uintc
		uintp ulong ulonglong union1d unique unique_all unique_counts unique_inverse unique_values unpackbits unravel_index
		unsignedinteger unstack unwrap ushort vander var vdot vecdot vecmat vectorize void vsplit vstack where zeros
		zeros_like __version__`},
	{"numpy.linalg",
		`LinAlgError cholesky cond cross det diagonal eig eigh eigvals eigvalsh inv lstsq matmul matrix_norm matrix_power
		matrix_rank matrix_transpose multi_dot norm outer pinv qr slogdet solve svd svdvals tensordot tensorinv tensorsolve
		trace vecdot vector_norm`},
	{"numpy.fft", "fft fft2 fftfreq fftn fftshift hfft ifft ifft2 ifftn ifftshift ihfft irfft irfft2 irfftn rfft " +
		"rfft2 rfftfreq rfftn"},
	{"numpy.random",
		`BitGenerator Generator MT19937 PCG64 PCG64DXSM Philox RandomState SFC64 SeedSequence beta binomial bytes chisquare
		choice default_rng dirichlet exponential f gamma geometric get_state gumbel hypergeometric laplace logistic lognormal
		logseries multinomial multivariate_normal negative_binomial noncentral_chisquare noncentral_f normal pareto
		permutation poisson power rand randint randn random random_integers random_sample ranf rayleigh sample seed set_state
		shuffle standard_cauchy standard_exponential standard_gamma standard_normal standard_t triangular uniform vonmises
		wald weibull zipf`},
	// No eval, and no reader that unpickles or follows links in a document.
	{"pandas", `ArrowDtype BooleanDtype Categorical CategoricalDtype CategoricalIndex DataFrame DateOffset DatetimeIndex
		DatetimeTZDtype ExcelFile ExcelWriter Flags Float32Dtype Float64Dtype Grouper Index IndexSlice Int16Dtype Int32Dtype
		Int64Dtype Int8Dtype Interval IntervalDtype IntervalIndex MultiIndex NA NaT NamedAgg Period PeriodDtype PeriodIndex
		RangeIndex Series SparseDtype StringDtype Timedelta TimedeltaIndex Timestamp UInt16Dtype UInt32Dtype UInt64Dtype
		UInt8Dtype array bdate_range col concat crosstab cut date_range describe_option factorize from_dummies get_dummies
		get_option infer_freq interval_range isna isnull json_normalize lreshape melt merge merge_asof merge_ordered notna
		notnull period_range pivot pivot_table qcut reset_option set_eng_float_format set_option timedelta_range to_datetime
		to_numeric to_timedelta unique wide_to_long read_csv read_excel read_feather read_fwf read_json read_parquet
		read_table read_sql read_sql_query __version__`},
	{"pandas.api", ""},
	{"pandas.api.types", `CategoricalDtype infer_dtype is_bool_dtype is_datetime64_any_dtype is_float_dtype
	is_integer_dtype
		is_list_like is_numeric_dtype is_object_dtype is_scalar is_string_dtype`},
	{"matplotlib", "colormaps rc rcParams use __version__"},
	{"matplotlib.style", "available use"},
	{"matplotlib.pyplot.style", "available use"},
	// getp reaches methods by name, and rc_context changes any setting.
	{"matplotlib.pyplot",
		`annotate axes axhline axhspan axis axvline axvspan bar bar_label barh boxplot cla clf close colorbar contour contourf
		errorbar figure fill fill_between gca gcf get_cmap grid hexbin hist hist2d hlines imread imsave imshow legend loglog
		margins matshow minorticks_on pcolormesh pie plot polar quiver rcParams savefig scatter semilogx semilogy show
		stackplot stairs stem step subplot subplots subplots_adjust suptitle switch_backend table text tick_params
		tight_layout title twinx twiny violinplot vlines xlabel xlim xscale xticks ylabel ylim yscale yticks
		Circle Line2D Normalize Polygon Rectangle FuncFormatter MaxNLocator MultipleLocator GridSpec acorr arrow
		autoscale
		axline box broken_barh clabel clim colormaps draw ecdf eventplot figlegend figtext fill_betweenx ioff ion
		locator_params pcolor rc sca set_cmap setp specgram streamplot subplot2grid subplot_mosaic ticklabel_format`},
	{"matplotlib.dates", `AutoDateLocator ConciseDateFormatter DateFormatter DayLocator HourLocator MinuteLocator
		MonthLocator WeekdayLocator YearLocator date2num num2date`},
	{"matplotlib.ticker", `AutoMinorLocator EngFormatter FixedLocator FormatStrFormatter FuncFormatter LogLocator
		MaxNLocator MultipleLocator NullFormatter PercentFormatter ScalarFormatter StrMethodFormatter`},
	{"pandas.plotting", `andrews_curves autocorrelation_plot bootstrap_plot lag_plot parallel_coordinates radviz
		register_matplotlib_converters scatter_matrix`},
	{"pandas.errors", "EmptyDataError MergeError ParserError PerformanceWarning SettingWithCopyWarning"},
	{"pandas.testing", "assert_frame_equal assert_index_equal assert_series_equal"},
	{"pandas.tseries", ""},
	{"pandas.offsets", offsets},
	{"pandas.tseries.offsets", offsets},
	// Not plotting or io, whose settings name modules to import.
	{"pandas.options", ""},
	{"pandas.options.display", `colheader_justify expand_frame_repr float_format max_columns max_colwidth
		max_info_columns max_rows max_seq_items min_rows precision width`},
	{"pandas.options.mode", "chained_assignment copy_on_write"},
	{"matplotlib.cm", colorMaps},
	{"matplotlib.pyplot.cm", colorMaps},
	{"matplotlib.colors", `BoundaryNorm CSS4_COLORS LinearSegmentedColormap ListedColormap LogNorm Normalize
		TABLEAU_COLORS TwoSlopeNorm to_hex to_rgb to_rgba`},
	{"matplotlib.gridspec", "GridSpec"},
	{"matplotlib.lines", "Line2D"},
	{"matplotlib.patches", "Arc Circle Ellipse FancyArrowPatch FancyBboxPatch Patch Polygon Rectangle Wedge"},
	{"matplotlib.patheffects", "Normal Stroke withStroke"},
	{"matplotlib.image", "imread"},
	{"matplotlib.backends", ""},
	{"matplotlib.backends.backend_pdf", "PdfPages"},
	{"mpl_toolkits", ""},
	{"mpl_toolkits.mplot3d", "Axes3D"},
}

const offsets = "BDay BusinessDay DateOffset Day Hour Minute MonthBegin MonthEnd QuarterEnd Week YearBegin YearEnd"

const colorMaps = `
Blues BuGn BuPu GnBu Greens Greys OrRd Oranges Paired Pastel1 Pastel2 PuBu Purples RdBu RdYlBu RdYlGn Reds Set1 Set2
Set3 Dark2 Spectral YlGn YlGnBu YlOrBr YlOrRd autumn binary bone cividis cool coolwarm copper gray hot hsv inferno jet
magma plasma rainbow seismic spring summer tab10 tab20 tab20b tab20c terrain turbo viridis winter Blues_r RdBu_r
RdYlGn_r gray_r viridis_r ScalarMappable get_cmap`
