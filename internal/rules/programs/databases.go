package programs

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	dropsDatabase = "drops a database"
	emptiesStore  = "deletes keys in bulk"
)

// databases holds the clients of databases, key-value stores and queues. To most of them -h is a host.
var databases = []tool{
	{
		names: "psql pgcli mysql mariadb mycli mysqlsh sqlcmd clickhouse clickhouse-client cqlsh cockroach " +
			"snowsql usql",
		valued: "-c --command -e --execute -q -Q --query -h --host -U -u --user --username -f --file -d --dbname " +
			"-D --database -o -v",
		previews: "--help", disposable: namesTestDatabase, language: destructiveSQL,
	},
	{names: "sqlite3 duckdb litecli", disposable: namesTestDatabase, language: destructiveSQL},
	{names: "dropdb", previews: "--help", valued: "-h --host -U --username -p", disposable: namesTestDatabase,
		verbs: []verb{
			{"*", "", "", Destroys, dropsDatabase},
		}},
	{names: "mysqladmin mariadb-admin", previews: "--help", valued: "-h -u", disposable: namesTestDatabase,
		verbs: []verb{
			{"drop", "", "", Destroys, dropsDatabase},
		}},
	{names: "pg_restore mongorestore", previews: "--help --dryRun", valued: "-d --dbname --db",
		disposable: namesTestDatabase, verbs: []verb{
			{"", "--clean -c --drop", "", Destroys, "drops the tables that it restores"},
		}},
	{
		names: "redis-cli valkey-cli keydb-cli", previews: "--help", valued: "-h -p -n -u -a --pattern",
		language: destructiveRedis,
		verbs: []verb{
			{"del|unlink " + All, "", "", Destroys, emptiesStore},
			{with: "--scan", unless: "--pattern", effect: ListsAll},
			{with: "--pattern=" + star, effect: ListsAll},
			{words: "keys " + star, effect: ListsAll},
			{words: "get|set|hget|hset|keys|exists|del|help|command|acl|config"}, // what follows is no command
		},
	},
	{names: "mongosh mongo", previews: "--help", valued: "--eval -u --host", disposable: namesTestDatabase,
		language: destructiveMongo},
	{names: "cypher-shell", previews: "--help", language: destructiveCypher},
	{names: "etcdctl consul", previews: help, verbs: []verb{
		{"del", "--prefix --from-key", "", Destroys, emptiesStore},
		{"kv delete", "-recurse --recurse", "", Destroys, emptiesStore},
	}},
	{names: "kafka-topics", previews: "--help",
		verbs: []verb{{"", "--delete", "", Destroys, "deletes a topic and its messages"}}},
	{names: "rabbitmqctl", previews: "--help", verbs: []verb{
		{"reset|force_reset|purge_queue|delete_queue|delete_vhost", "", "", Destroys,
			"deletes queues or their messages"},
	}},
}

// namesTestDatabase looks at the database that a flag names, or else at the
// first operand that can be one: a later one may be a user or a file to load.
func namesTestDatabase(_ Command, words []word) bool {
	namesOne := func(w word) bool { return w.isFlag && listed("-d --dbname -D --database --db", w.text) }
	if i := slices.IndexFunc(words, namesOne); i >= 0 {
		return isTestName(words[i].value)
	}
	i := slices.IndexFunc(words, func(w word) bool { return !w.isFlag && w.text != "drop" })
	return i >= 0 && isTestName(words[i].text)
}

func destructiveRedis(text string) string {
	for line := range strings.Lines(strings.ToLower(text)) {
		if first, _, _ := strings.Cut(strings.TrimSpace(line), " "); first == "flushall" || first == "flushdb" {
			return "deletes every key"
		}
	}
	return ""
}

var (
	mongoWipes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.\s*(dropDatabase\s*\(|drop\s*\(|(deleteMany|remove)\s*\(\s*(\{\s*\}\s*)?[,)])`)
	})
	cypherWipes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bmatch\s*\(\s*\w+\s*\)\s*(detach\s+)?delete\b|\bdrop\s+database\b`)
	})
)

func destructiveMongo(text string) string {
	if mongoWipes().MatchString(text) {
		return "drops or empties a collection or a database"
	}
	return ""
}

func destructiveCypher(text string) string {
	if cypherWipes().MatchString(text) {
		return "deletes the whole graph"
	}
	return ""
}
