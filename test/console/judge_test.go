package console_test

import (
	"strings"
	"testing"
)

func TestAPatchIsJudgedThroughTheAPI(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("calc.py", buggy)
	s := serve(t, u)
	const (
		patch = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def half(n):\n-    return n // 2\n+    return int(n / 2)\n"
		tests = "--- /dev/null\n+++ b/test_calc.py\n@@ -0,0 +1,4 @@\n+import calc, unittest\n+class T(unittest.TestCase):\n" +
			"+    def test_negative(self):\n+        self.assertEqual(calc.half(-3), -1)\n"
	)
	for verdict, body := range map[string]object{
		`"verdict":"pass","evidence":"tests"`: {"patch": patch, "test_patch": tests},
		`"verdict":"fail"`: {"patch": strings.Replace(patch, "int(", "float(", 1) + tests,
			"tests_from_patch": true},
	} {
		wantText(t, s.must("GET /v1/jobs/"+s.finish("POST /v1/judgements", body).ID, nil).body, verdict)
	}
	s.refused(400, "checks or tests", "POST /v1/judgements", object{"patch": patch})
	s.refused(400, "two places", "POST /v1/judgements",
		object{"patch": patch, "test_patch": tests, "tests_from_patch": true})
}
