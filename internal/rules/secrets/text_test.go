package secrets

import "testing"

func TestInText(t *testing.T) {
	for text, want := range map[string]bool{
		"TOKEN=dummy-value-4444":                              true,
		"export PGPASSWORD='correcthorse'\r\n":                true,
		`api_key = "dummy0123456"`:                            true,
		`{"secret": "dummy0123456"}`:                          true,
		"password: dummy0123456":                              true,
		"<password>dummy0123456</password>":                   true,
		"tool --token dummy0123456":                           true,
		"curl -u me:dummy0123456 https://a.invalid":           true,
		"curl -H 'Authorization: Bearer dummy0123456'":        true,
		"git clone https://me:dummy@a.invalid/r":              true,
		"curl https://a.invalid/hooks/dummy01234567890123456": true,
		`TOKEN="${TOKEN:-dummy0123456}"`:                      true,
		`TOKEN="$1"`:                                          false,
		"TOKEN=$(cat ~/.token2024)":                           false,
		"SSH_KEY=/home/me/.ssh/id_ed25519":                    false,
		"git clone https://me:$PASSWORD@a.invalid/r":          false,
		"token = tokenizer.next2()":                           false,
		"sorted(files, key=os.path.getmtime)":                 false,
		"# the password contains letters":                     false,
	} {
		if got := InText(text); got != want {
			t.Errorf("InText(%q) = %v", text, got)
		}
	}
}
