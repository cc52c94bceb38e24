package python

// analysisAttributes are those of numpy's, pandas' and matplotlib's objects, in
// that order, without the ones that standardAttributes has.
const analysisAttributes = `
	T accumulate alignment all any argmax argmin argpartition argsort astype at beta binomial bits byteorder bytes char
	chisquare choose clip compress conj cumprod cumsum data descr device diagonal dirichlet dot dtype eps epsneg
	exponential fields fill flat flatten gamma geometric get_state gumbel hasobject hypergeometric identity iexp integers
	isalignedstruct isbuiltin isnative item kind laplace logistic lognormal logseries mT machep maxexp metadata minexp
	multinomial multivariate_hypergeometric multivariate_normal names nargs nbytes ndim negative_binomial negep
	newbyteorder nexp nin nmant noncentral_chisquare noncentral_f nonzero normal nout ntypes num outer pareto permutation
	permuted poisson power precision prod rand randn random_integers random_sample ravel rayleigh reduce reduceat repeat
	reshape resize resolve_dtypes round searchsorted set_state shape signature smallest_normal smallest_subnormal spawn
	squeeze standard_cauchy standard_exponential standard_gamma standard_normal standard_t std str strides subdtype sum
	swapaxes take tiny to_device tomaxint trace transpose types var view vonmises wald weibull zipf

	abs add_categories add_prefix add_suffix agg aggregate align apply area array as_ordered as_unit as_unordered asfreq
	asm8 asof asof_locs assign at_time autocorr axes bar barh between between_time bfill box boxplot case_when cat
	categories ceil closed_left closed_right codes columns combine_first components contains convert_dtypes corr corrwith
	cov cumcount cummax cummin day_name day_of_week day_of_year dayofweek dayofyear days_in_month daysinmonth delete
	density describe diff div divide divmod drop drop_duplicates droplevel dropna dt dtypes duplicated eq equal_levels
	equals ewm exclusions expanding explode extract extractall factorize ffill fillna filter first first_valid_index floor
	floordiv freq from_arrays from_arrow from_dict from_frame from_product from_range from_records from_tuples ge
	get_dummies get_group get_indexer get_indexer_for get_indexer_non_unique get_level_values get_loc get_loc_level
	get_locs get_slice_bound groupby gt has_duplicates hasnans head hexbin hist iat identical idxmax idxmin iloc
	infer_objects inferred_type info interpolate is_ is_empty is_leap_year is_monotonic_decreasing is_monotonic_increasing
	is_month_end is_month_start is_quarter_end is_quarter_start is_unique is_year_end is_year_start isetitem isin isna
	isnull iterrows itertuples kde kurt kurtosis last last_valid_index le left len length levels levshape line list loc lt
	map mask melt memory_usage merge method mid min_periods mod month_name mul multiply nanosecond nanoseconds ne ngroup
	ngroups nlargest nlevels notna notnull nsmallest nth nunique ohlc on open_left open_right ordered pad pct_change pie
	pipe pivot pivot_table plot pow product putmask quantile quarter radd rank rdiv rdivmod reindex reindex_like
	remove_categories remove_unused_categories remove_unused_levels rename_axis rename_categories reorder_categories
	reorder_levels resample reset_index resolution_string rfloordiv right rmod rmul rolling rpow rsub rtruediv scatter
	select_dtypes sem set_axis set_categories set_codes set_flags set_index set_levels set_names skew slice slice_indexer
	slice_locs slice_replace sort_index sort_values sortlevel sparse stack struct swaplevel tail to_csv to_datetime64
	to_dict to_excel to_feather to_flat_index to_frame to_html to_json to_julian_date to_latex to_list to_markdown
	to_numpy to_parquet to_period to_pydatetime to_pytimedelta to_records to_series to_string to_timedelta64 to_timestamp
	transform truediv tz tz_convert tz_localize unique unit unstack value_counts week weekofyear where win_type window
	wrap xs sheet_names parse

	add_patch add_subplot annotate autofmt_xdate axhline axhspan axis axvline axvspan bar_label colorbar contour contourf
	errorbar figure fill_between get_figure get_height get_legend_handles_labels get_width get_x get_xlim get_xticklabels
	get_y get_ylim grid hist2d hlines imshow invert_xaxis invert_yaxis legend loglog margins patches pcolormesh savefig
	semilogx semilogy set_alpha set_aspect set_color set_facecolor set_label set_major_formatter set_major_locator
	set_rotation set_size_inches set_title set_visible set_xlabel set_xlim set_xscale set_xticklabels set_xticks
	set_ylabel set_ylim set_yscale set_yticklabels set_yticks spines stackplot subplots subplots_adjust suptitle text
	tick_params tight_layout transAxes twinx twiny violinplot vlines xaxis yaxis`

// scienceAttributes are further ones of matplotlib's objects, and then those of
// seaborn's, SciPy's and scikit-learn's.
const scienceAttributes = `
add_artist add_axes add_collection add_gridspec add_line applymap arrow auto_set_font_size autoscale ax axline azim
bar3d bool broken_barh cla clabel clf collections colors containers delaxes elev eventplot fill_betweenx gca get_axes
get_bbox get_children get_color get_data get_facecolor get_frame get_label get_legend get_lines get_majorticklabels
get_position get_text get_texts get_title get_xaxis get_xaxis_transform get_xdata get_xlabel get_xticks get_xy
get_yaxis get_yaxis_transform get_ydata get_ylabel get_yticklabels get_yticks inset_axes label label_outer labels
legend_elements lines locator_params mad matshow minorticks_on patch pcolor plot_surface plot_trisurf plot_wireframe
quiver scale scatter3D secondary_xaxis secondary_yaxis set set_axis_off set_axisbelow set_bad set_box_aspect set_clim
set_data set_dpi set_edgecolor set_figheight set_figwidth set_fontsize set_fontweight set_ha set_hatch
set_horizontalalignment set_label_coords set_label_position set_linestyle set_linewidth set_minor_locator set_position
set_prop_cycle set_scientific set_size set_text set_theta_direction set_theta_offset set_thetagrids set_tick_params
set_ticklabels set_ticks set_ticks_position set_useOffset set_weight set_width set_x set_y set_zlabel set_zlim
set_zorder show stairs supxlabel supylabel table texts theta1 theta2 tick_bottom tick_left tick_right tick_top
ticklabel_format transData transFigure view_init x0 x1 y0 y1

add_legend as_hex ax_heatmap ax_joint ax_marg_x ax_marg_y axes_dict despine fig map_dataframe map_diag map_lower
map_offdiag map_upper plot_joint plot_marginals refline set_axis_labels set_titles set_xlabels set_ylabels

confidence_interval correlation critical_values dof evaluate expected_freq fun high interval isf logcdf logpdf logpmf
low message nfev nit nnz pmf ppf pvalue rvalue rvs sf significance_level statistic stderr success toarray tocoo tocsc
tocsr todense x y

aic bic ccp_alphas cost_complexity_pruning_path decision_function feature_names fit fit_predict fit_resample
fit_transform frame
from_estimator from_predictions get_depth get_feature_names get_feature_names_out get_n_leaves get_n_splits get_params
get_support importances importances_mean importances_std inverse_transform kneighbors n_clusters named_steps
partial_fit predict predict_log_proba predict_proba score score_samples set_output set_params steps target
target_names`
