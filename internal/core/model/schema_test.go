package model

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzUnwrap(f *testing.F) {
	f.Add("```json\n</think>", "hm")
	f.Fuzz(func(t *testing.T, text, thought string) {
		unwrap(text)
		answer, _ := json.Marshal([]string{text})
		for _, said := range []string{string(answer), "```\n" + string(answer) + "```", "<think>" + thought + "</think>\n```json\n" + string(answer) + "\n```\n"} {
			if got := strings.TrimSpace(unwrap(said)); got != string(answer) && !strings.Contains(thought, "</think>") {
				t.Errorf("%q gave %q", said, got)
			}
		}
	})
}
