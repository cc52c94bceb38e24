package python

// scienceMembers is what strict allows of SciPy, scikit-learn, seaborn and their
// small companions. A comment says what is left out of the next row, and why.
var scienceMembers = []memberRow{
	// No io or datasets, which open files and fetch, and no LowLevelCallable.
	{"scipy", "__version__"},
	{"scipy.cluster", ""},
	{"scipy.cluster.hierarchy", "cophenet cut_tree dendrogram fcluster leaves_list linkage ward"},
	{"scipy.cluster.vq", "kmeans kmeans2 vq whiten"},
	{"scipy.constants", "G N_A R c e g h hbar k m_e m_p pi"},
	{"scipy.fft", "dct fft fft2 fftfreq fftshift idct ifft ifft2 ifftshift irfft rfft rfftfreq"},
	{"scipy.integrate", "cumulative_trapezoid dblquad nquad odeint quad simpson solve_bvp solve_ivp trapezoid"},
	{"scipy.interpolate", `Akima1DInterpolator BSpline CubicSpline PchipInterpolator RBFInterpolator
		RegularGridInterpolator UnivariateSpline griddata interp1d lagrange make_interp_spline splev splrep`},
	{"scipy.linalg", `LinAlgError block_diag cho_factor cho_solve cholesky det eig eigh eigvals expm inv logm
		lstsq lu lu_factor lu_solve norm null_space pinv qr solve solve_triangular sqrtm svd toeplitz`},
	{"scipy.ndimage", `binary_dilation binary_erosion convolve gaussian_filter gaussian_filter1d label
		median_filter rotate shift sobel uniform_filter uniform_filter1d zoom`},
	{"scipy.optimize", `Bounds LinearConstraint NonlinearConstraint basinhopping bisect brentq curve_fit
		differential_evolution fmin fsolve least_squares leastsq linear_sum_assignment linprog milp minimize
		minimize_scalar newton nnls root root_scalar`},
	{"scipy.signal", `argrelextrema butter convolve convolve2d correlate detrend fftconvolve filtfilt find_peaks
		firwin freqz get_window hilbert lfilter medfilt periodogram resample savgol_filter sosfilt sosfiltfilt
		spectrogram stft welch`},
	{"scipy.sparse", `coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix diags eye hstack identity
		issparse lil_matrix vstack`},
	{"scipy.sparse.linalg", "cg eigs eigsh spsolve svds"},
	{"scipy.spatial", "ConvexHull Delaunay KDTree Voronoi cKDTree distance_matrix"},
	{"scipy.spatial.distance", `cdist cityblock correlation cosine euclidean hamming jaccard jensenshannon
		mahalanobis minkowski pdist squareform`},
	{"scipy.special", `beta binom boxcox boxcox1p comb digamma erf erfc erfinv expit factorial gamma gammaln
		inv_boxcox jv logit logsumexp perm rel_entr softmax xlogy`},
	// rv_continuous and its kin compile the names of their parameters.
	{"scipy.stats", `anderson ansari bartlett bernoulli beta binned_statistic binom binomtest bootstrap boxcox
		cauchy chi2 chi2_contingency chisquare describe dirichlet entropy expon f f_oneway false_discovery_control
		fisher_exact fligner friedmanchisquare gamma gaussian_kde geom gmean hmean hypergeom iqr jarque_bera
		kendalltau kruskal ks_1samp ks_2samp kstest kurtosis kurtosistest laplace levene linregress logistic lognorm
		loguniform mannwhitneyu median_abs_deviation median_test mode moment multinomial multivariate_normal nbinom
		norm normaltest pareto pearsonr percentileofscore permutation_test pointbiserialr poisson probplot randint
		rankdata ranksums scoreatpercentile sem shapiro skew skewnorm skewtest spearmanr t theilslopes triang
		trim_mean truncnorm ttest_1samp ttest_ind ttest_ind_from_stats ttest_rel tukey_hsd uniform variation
		weibull_min wilcoxon yeojohnson zscore`},
	{"scipy.stats.contingency", "association crosstab"},
	{"scipy.stats.mstats", "winsorize"},
	{"sklearn", "__version__ clone"},
	{"sklearn.base", "BaseEstimator ClassifierMixin RegressorMixin TransformerMixin clone"},
	{"sklearn.calibration", "CalibratedClassifierCV calibration_curve"},
	{"sklearn.cluster", `AffinityPropagation AgglomerativeClustering Birch BisectingKMeans DBSCAN
		FeatureAgglomeration HDBSCAN KMeans MeanShift MiniBatchKMeans OPTICS SpectralBiclustering SpectralClustering
		SpectralCoclustering`},
	{"sklearn.compose", "ColumnTransformer TransformedTargetRegressor make_column_selector make_column_transformer"},
	// Only the sets that come with the library, and those that it makes up.
	{"sklearn.datasets", `load_breast_cancer load_diabetes load_digits load_iris load_wine make_blobs make_circles
		make_classification make_moons make_regression`},
	{"sklearn.decomposition", `FactorAnalysis FastICA IncrementalPCA KernelPCA LatentDirichletAllocation NMF PCA
		TruncatedSVD`},
	{"sklearn.discriminant_analysis", "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis"},
	{"sklearn.dummy", "DummyClassifier DummyRegressor"},
	{"sklearn.ensemble", `AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor
		ExtraTreesClassifier ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor
		HistGradientBoostingClassifier HistGradientBoostingRegressor IsolationForest RandomForestClassifier
		RandomForestRegressor RandomTreesEmbedding StackingClassifier StackingRegressor VotingClassifier
		VotingRegressor`},
	{"sklearn.exceptions", "ConvergenceWarning NotFittedError"},
	{"sklearn.feature_extraction", "DictVectorizer"},
	{"sklearn.feature_extraction.text", `CountVectorizer ENGLISH_STOP_WORDS HashingVectorizer TfidfTransformer
		TfidfVectorizer`},
	{"sklearn.feature_selection", `GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe
		SelectKBest SelectPercentile SequentialFeatureSelector VarianceThreshold chi2 f_classif f_oneway f_regression
		mutual_info_classif mutual_info_regression r_regression`},
	{"sklearn.gaussian_process", "GaussianProcessClassifier GaussianProcessRegressor"},
	{"sklearn.impute", "KNNImputer MissingIndicator SimpleImputer"},
	{"sklearn.inspection", "PartialDependenceDisplay partial_dependence permutation_importance"},
	{"sklearn.linear_model", `ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor
		Lars LarsCV Lasso LassoCV LassoLars LassoLarsCV LassoLarsIC LinearRegression LogisticRegression
		LogisticRegressionCV MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV
		OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV PassiveAggressiveClassifier PassiveAggressiveRegressor
		Perceptron PoissonRegressor QuantileRegressor RANSACRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV
		SGDClassifier SGDOneClassSVM SGDRegressor TheilSenRegressor TweedieRegressor`},
	{"sklearn.manifold", "Isomap MDS TSNE"},
	{"sklearn.metrics", `ConfusionMatrixDisplay DetCurveDisplay PrecisionRecallDisplay PredictionErrorDisplay
		RocCurveDisplay accuracy_score adjusted_mutual_info_score adjusted_rand_score auc average_precision_score
		balanced_accuracy_score brier_score_loss calinski_harabasz_score classification_report cohen_kappa_score
		completeness_score confusion_matrix consensus_score coverage_error d2_absolute_error_score d2_brier_score
		d2_log_loss_score d2_pinball_score d2_tweedie_score davies_bouldin_score dcg_score det_curve
		explained_variance_score f1_score fbeta_score fowlkes_mallows_score hamming_loss hinge_loss homogeneity_score
		jaccard_score label_ranking_average_precision_score label_ranking_loss log_loss make_scorer max_error
		mean_absolute_error mean_absolute_percentage_error mean_pinball_loss mean_squared_error mean_squared_log_error
		median_absolute_error multilabel_confusion_matrix mutual_info_score ndcg_score normalized_mutual_info_score
		pair_confusion_matrix pairwise_distances precision_recall_curve precision_recall_fscore_support
		precision_score r2_score rand_score recall_score roc_auc_score roc_curve root_mean_squared_error
		root_mean_squared_log_error silhouette_samples silhouette_score top_k_accuracy_score v_measure_score
		zero_one_loss`},
	{"sklearn.metrics.pairwise", `cosine_distances cosine_similarity euclidean_distances haversine_distances
		linear_kernel rbf_kernel sigmoid_kernel`},
	{"sklearn.mixture", "BayesianGaussianMixture GaussianMixture"},
	{"sklearn.model_selection", `FixedThresholdClassifier GridSearchCV GroupKFold GroupShuffleSplit KFold
		LearningCurveDisplay LeaveOneGroupOut LeaveOneOut LeavePGroupsOut LeavePOut ParameterGrid ParameterSampler
		PredefinedSplit RandomizedSearchCV RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold
		StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit TunedThresholdClassifierCV ValidationCurveDisplay
		cross_val_predict cross_val_score cross_validate learning_curve permutation_test_score train_test_split
		validation_curve`},
	{"sklearn.multiclass", "OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier"},
	{"sklearn.multioutput", "MultiOutputClassifier MultiOutputRegressor"},
	{"sklearn.naive_bayes", "BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB"},
	{"sklearn.neighbors", `KNeighborsClassifier KNeighborsRegressor KernelDensity LocalOutlierFactor
		NearestCentroid NearestNeighbors`},
	{"sklearn.neural_network", "MLPClassifier MLPRegressor"},
	{"sklearn.pipeline", "FeatureUnion Pipeline make_pipeline make_union"},
	{"sklearn.preprocessing", `Binarizer FunctionTransformer KBinsDiscretizer KernelCenterer LabelBinarizer
		LabelEncoder MaxAbsScaler MinMaxScaler MultiLabelBinarizer Normalizer OneHotEncoder OrdinalEncoder
		PolynomialFeatures PowerTransformer QuantileTransformer RobustScaler SplineTransformer StandardScaler
		TargetEncoder add_dummy_feature binarize label_binarize maxabs_scale minmax_scale normalize power_transform
		quantile_transform robust_scale scale`},
	{"sklearn.svm", "LinearSVC LinearSVR NuSVC NuSVR OneClassSVM SVC SVR"},
	// export_graphviz writes a file unchecked.
	{"sklearn.tree", `DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor
		export_text plot_tree`},
	{"sklearn.utils", "compute_class_weight resample shuffle"},
	{"sklearn.utils.class_weight", "compute_class_weight compute_sample_weight"},
	{"imblearn", ""},
	{"imblearn.over_sampling", "ADASYN BorderlineSMOTE RandomOverSampler SMOTE SMOTENC"},
	{"imblearn.under_sampling", "NearMiss RandomUnderSampler TomekLinks"},
	{"missingno", "bar dendrogram heatmap matrix"},
	{"tabulate", "tabulate"},
	// load_dataset and dogplot fetch, and the objects interface evaluates strings.
	{"seaborn", `__version__ FacetGrid JointGrid PairGrid axes_style barplot blend_palette boxenplot boxplot
		catplot clustermap color_palette countplot crayon_palette cubehelix_palette dark_palette desaturate despine
		displot distplot diverging_palette ecdfplot heatmap histplot hls_palette husl_palette jointplot kdeplot
		light_palette lineplot lmplot move_legend mpl_palette pairplot palplot plotting_context pointplot regplot
		relplot reset_defaults residplot rugplot saturate scatterplot set set_color_codes set_context set_hls_values
		set_palette set_style set_theme stripplot swarmplot violinplot xkcd_palette`},
}
