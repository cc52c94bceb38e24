package queue

import (
	"testing"
)

func FuzzJob(f *testing.F) {
	f.Add([]byte(`{"version":1,"id":"a","sandbox":{"memory":"1G","timeout":"5s"},"exec":{}}`))
	f.Add([]byte(`{"version":1,"audit":{},"judge":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		j, err := parseJob(text)
		if err != nil {
			return
		}
		sent, err := marshal(j)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parseJob(sent); err != nil || again.kind() != j.kind() || again.Sandbox != j.Sandbox {
			t.Errorf("%s is sent as %s, and arrives as %+v, %v", text, sent, again, err)
		}
	})
}
