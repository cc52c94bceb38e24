package programs

import (
	"slices"
	"strings"
	"testing"
)

// The commands in these tests are inert text: they are classified and never run.

func effectOf(line string) Effect {
	words := strings.Fields(line)
	danger, _ := Classify(Command{Name: Name(words[0]), Args: words[1:]})
	return danger.Effect
}

// example returns the operands and flags of a command that a verb describes.
func example(v verb) (operands, flags []string) {
	spell := strings.NewReplacer(star, "*", "*", "x")
	for pattern := range strings.FieldsSeq(v.words) {
		if first, _, _ := strings.Cut(pattern, "|"); first != "..." {
			operands = append(operands, spell.Replace(first))
		}
	}
	if with := strings.Fields(v.with); len(with) > 0 {
		flags = []string{spell.Replace(with[0])}
	}
	return operands, flags
}

func TestEveryVerbIsFoundWhereverTheFlagsStand(t *testing.T) {
	seen := map[string]bool{}
	for _, tool := range slices.Concat(tables[:]...) {
		for name := range strings.FieldsSeq(tool.names) {
			if seen[name] {
				t.Errorf("%s is in two tools, and only one counts", name)
			}
			seen[name] = true
			for _, v := range tool.verbs {
				operands, flags := example(v)
				for at := range len(operands) + 1 {
					args := slices.Concat(operands[:at], []string{"--other", "value", "--switch"}, flags,
						[]string{"--more=1"}, operands[at:])
					if got, _ := Classify(Command{Name: name, Args: args}); got.Effect != v.effect {
						t.Errorf("%s %q: effect %d, want %d", name, args, got.Effect, v.effect)
					}
					if !listed(tool.previews, "--help") {
						continue
					}
					if got, found := Classify(Command{Name: name, Args: append(args, "--help")}); found {
						t.Errorf("%s %q --help: %+v", name, args, got)
					}
				}
			}
		}
	}
}

func TestFlagsMeanWhatTheProgramTakesThemFor(t *testing.T) {
	for line, want := range map[string]Effect{
		"kubectl delete ns a --dry-run=server":                0,
		"kubectl delete ns a --dry-run=none":                  Destroys,
		"kubectl delete ns a --dry-run --dry-run=false":       Destroys,
		"kubectl delete ns a --context --help":                Destroys,
		"kubectl delete ns -- a --help":                       Destroys,
		"kubectl delete -n ns pod a":                          0,
		"kubectl delete Pod/a":                                0,
		"kubectl delete cm,PVC a":                             Destroys,
		"terraform apply -destroy=false":                      0,
		"docker compose down -tv":                             Destroys,
		"dropdb -h test.fixture.invalid -U test shop":         Destroys,
		"npm unpublish pkg --force":                           Destroys,
		"dropdb latest":                                       Destroys,
		"npm run db:reset --dry-run":                          Destroys, // npm keeps the flag, and runs the script
		"aws --endpoint-url=http://localhost.invalid s3 rb a": Destroys,
		"airlock approve a --refuse=false":                    Approves,
		"node_modules/.bin/prisma@6 migrate reset":            Destroys,
	} {
		if got := effectOf(line); got != want {
			t.Errorf("%s: effect %d, want %d", line, got, want)
		}
	}
}

func TestSQLIsReadByStatement(t *testing.T) {
	for script, ruinous := range map[string]bool{
		"select 1; Drop\n\tTABLE a":            true,
		"/* a */ -- b\ntruncate a":             true,
		`select 'a\'; drop table a; --'`:       true,
		`select 'a\''; drop table a`:           true,
		"\\connect shop\ndelete from \"a\"":    true,
		".mode csv\ndelete from a where true":  true,
		"explain analyze delete from a":        true,
		"drop table tmp_a, b":                  true,
		"drop table if exists tmp_a, test_b":   false,
		"select 'a; drop table a'":             false,
		"select 1 -- ; drop table a":           false,
		"delete from a where id = 1":           false,
		"insert into a values (1) /* unclosed": false,
	} {
		if got := destructiveSQL(script); (got != "") != ruinous {
			t.Errorf("%q: %q", script, got)
		}
	}
}
