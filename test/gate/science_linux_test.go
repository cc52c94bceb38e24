package gate_test

import (
	"path/filepath"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestStrictRunsAnAnalysisWithTheRealLibraries(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Installed(t, "conda/science/bin/python3"))+":/usr/bin:/bin")
	u.Write("a.csv", "x,y\n1,3\n2,5\n3,7\n")
	u.Write("a.py", `import sqlite3
import pandas as pd, seaborn as sns
from scipy import stats
from sklearn.linear_model import LinearRegression
db = sqlite3.connect("a.db")
pd.read_csv("a.csv").to_sql("t", db)
df = pd.read_sql("select x, y from t", db)
sns.scatterplot(df, x="x", y="y").figure.savefig("a.png")
slope = LinearRegression().fit(df[["x"]], df.y).coef_[0]
print(round(slope), round(stats.pearsonr(df.x, df.y).statistic), open("a.png", "rb").read(4)[1:])
`)
	if out := u.Run(testenv.Program(t, "airlock"), "exec", "a.py", "--input", "a.csv", "--timeout",
		"5m"); out.Stdout != "2 1 b'PNG'\n" {
		t.Errorf("%+v", out)
	}
}
