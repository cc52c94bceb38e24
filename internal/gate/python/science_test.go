package python

import "testing"

const sciencePrelude = `import logging, sqlite3, sys, unittest
import matplotlib.pyplot as plt, pandas as pd, seaborn as sns
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("a.csv")
db = sqlite3.connect("a.db")
name = input()
`

func TestAnalysisIsAllowed(t *testing.T) {
	for _, code := range []string{
		"s = StandardScaler()\ns = s.fit(df)\nprint(s.transform(df), s.mean_, df.Income, df.age)",
		"GridSearchCV(estimator=Pipeline([]), param_grid={'a__b': [1]}).fit(df).best_params_",
		"sns.set_theme(style='dark', rc={'figure.dpi': 90}); sns.barplot(df, estimator='mean').set(title='a')",
		"print(stats.ttest_ind(df.a, df.b).pvalue, df.apply(stats.zscore), df.query('`a b` > 1 and c == \"d\"'))",
		"pd.options.display.max_rows = 9; plt.rc('font', size=9); plt.setp(plt.gca(), alpha=1); plt.cm.Blues",
		"df.to_sql('a', db); pd.read_sql(f'-- all\\nSELECT * FROM {name}', db); db.executescript('drop table a; " +
			"create table b(c);')",
		"logging.basicConfig(filename='a.log', level=logging.INFO); logging.getLogger(__name__).warning('%s', 1)",
		"class T(unittest.TestCase):\n    def test_a(self): self.assertEqual(1, 1)\nunittest.main(argv=[''], " +
			"exit=False)",
	} {
		if reasons := Check(sciencePrelude+code, Strict()); reasons != nil {
			t.Errorf("%q: %v", code, reasons)
		}
	}
}

func TestTheLibrariesWaysToRunCodeStayClosed(t *testing.T) {
	for _, code := range []string{
		"Pipeline([], memory='c')", "Pipeline([]).set_params(a__memory='c')", "p = Pipeline([]); p.memory = 'c'",
		"Pipeline([], **{name: 1})",
		"GridSearchCV(Pipeline([]), {'memory': ['c']})", "CountVectorizer(input='filename')",
		"from sklearn.datasets import fetch_openml",
		"import sklearn.utils; sklearn.utils.parallel", "s = StandardScaler()\ns = df\ns.transform(name)",
		"df.transform(name)",
		"StandardScaler().set_output().fit_transform(df).transform(name)",
		"from sklearn.utils import shuffle; shuffle(df).transform(name)",
		"stats.rv_continuous", "stats.norm.__init__(1, 0, 0, 0, 0, 'a', 'a', name)", "stats.norm.shapes = name",
		"import scipy.io",
		"sns.load_dataset('a')", "sns.set(rc={'text.usetex': True})", "sns.set(0, 0, 0, 0, 0, 0, {})",
		"sns.barplot(df, estimator=name)",
		"sns.heatmap(df, fmt='}{0.__class__')", "sns.heatmap(df, annot_kws={'usetex': True})", "import seaborn.objects",
		"plt.rc('text', usetex=True)", "plt.rc('figure', hooks=[name])", "plt.setp(plt.gca(), 'usetex', True)",
		"pd.options.plotting.backend = name", "df.query('`a`.b()')", "df.query('\"`\" + a.b() + \"`\"')",
		"df.Income.to_pickle('a')",
		"sqlite3.connect('/etc/a')", "sqlite3.connect('a', uri=True)", "sqlite3.Connection('a')", "db.execute(name)",
		"db.load_extension('a')",
		"db.execute('ATTACH \"/a\" AS a')", "db.cursor().execute('/**/vacuum into \"/a\"')",
		"db.execute(f'--{name}\\nselect 1')",
		"db.executescript('select 1; attach \"/a\" as a')", "db.executescript(f'select {name}')", "run = db.execute",
		"pd.read_sql('attach \"/a\" as a', db)", "pd.read_sql('select 1', name)",
		"df.to_sql('a', 'postgresql://fixture.invalid/a')",
		"logging.FileHandler('/etc/a')", "logging.basicConfig(filename='../a')", "logging.Formatter(name, style='{')",
		"import logging.config",
		"logging.Formatter(name, None, '{')", "h = logging.FileHandler('a'); h.baseFilename = '/a'",
		"logging.getLogger().manager",
		"import unittest.mock", "unittest.main('a')", "unittest.main(argv=['', 'discover'])",
		"sys.argv.append(name); unittest.main()",
		"run = unittest.main(exit=False)", "def load_tests(loader, *_): return loader.discover('discover')",
	} {
		if reasons := Check(sciencePrelude+code, Strict()); reasons == nil || reasons[0].Rule == "python.syntax" {
			t.Errorf("%q: %v", code, reasons)
		}
	}
	// A library that hands out tables brings the guards of pandas with it.
	if Check("from sklearn.datasets import load_iris\nload_iris(as_frame=True).frame.apply(input())", Strict()) == nil {
		t.Error("a method is called by a name that cannot be worked out")
	}
}
