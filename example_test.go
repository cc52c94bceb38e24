package airlock_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/airlock/airlock"
)

func Example() {
	ctx := context.Background()
	client, err := airlock.Open(airlock.Config{})
	if err != nil {
		log.Fatal(err)
	}
	s, err := client.Start(ctx, airlock.Spec{Offline: true})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	if err := s.WriteFile(ctx, "scripts/greet", strings.NewReader("echo hello from inside; exit 3")); err != nil {
		log.Fatal(err)
	}
	code, err := s.Exec(ctx, airlock.Command{Argv: []string{"sh", "scripts/greet"}, Stdout: os.Stdout})
	fmt.Println(code, err)

	_, err = os.Stat("scripts/greet")
	fmt.Println("the real project is untouched:", os.IsNotExist(err))
	// Output:
	// hello from inside
	// 3 <nil>
	// the real project is untouched: true
}

// An attempt that goes wrong is taken back, and what came before it stays for review.
func ExampleSession_Snapshot() {
	ctx := context.Background()
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	client, err := airlock.Open(airlock.Config{})
	must(err)
	s, err := client.Start(ctx, airlock.Spec{Offline: true, Flags: []string{"--memory=1G"}})
	must(err)
	defer s.Close()

	must(s.WriteFile(ctx, "answer", strings.NewReader("good\n")))
	must(s.Snapshot(ctx, "green"))
	must(s.WriteFile(ctx, "answer", strings.NewReader("bad\n")))
	must(s.Restore(ctx, "green"))
	must(s.ReadFile(ctx, "answer", os.Stdout))

	diff, err := s.Diff(ctx)
	must(err)
	fmt.Println(strings.Contains(string(diff), "+good"))
	// Output:
	// good
	// true
}
