// Package light holds the lighter rules, for languages that have no syntax
// reader here and for code that does not parse.
//
// It drops comments, notes what each line does by the names that it uses, and
// reports lines that are close together and dangerous as a pair.
package light

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A Hit is a finding at a place in the source.
type Hit struct {
	Rule         finding.Rule
	Severity     finding.Severity
	Message      string
	Line, Column int
}

// An action is something that a line does.
type action uint8

const (
	namesCredential action = iota
	namesStartup
	namesAgentConfig
	reads
	writes
	dumpsEnvironment
	uploads
	downloads
	opensSocket
	startsShell
	evaluates
	decodes
	schedules
	runsFromWeb
	sendsStraySecret
	actions
)

// signs are in lower case.
var signs = [...]struct {
	action action
	texts  []string
}{
	{reads, []string{
		"readfile", "read_file", "file.read", "io.read", "open(", "get-content", "gc ", "file_get_contents",
		"readalltext", "read_to_string", "read_text", "open my", "cat ", "copy-item", "-infile", "type ",
	}},
	{writes, []string{
		"writefile", "file.write", "o_append", "add-content", "set-content", "out-file", ">>", ", \"a\"", ", 'a'",
		"file_put_contents", "appendalltext", "appendfile",
	}},
	{dumpsEnvironment, []string{
		"os.environ()", "env.to_h", "env.to_a", "env.inspect", "env.map", "env.each", "get-childitem env:",
		"gci env:", "dir env:", "ls env:", "getenvironmentvariables", "%env", "env::vars", "dict(os.environ",
		"os.environ.items", "(os.environ)", "(process.env)", "printenv", "$_env",
	}},
	{uploads, []string{
		"http.post", "http.newrequest", ".postform", "net::http", "faraday", "httparty", "restclient",
		"invoke-restmethod", "invoke-webrequest", "irm ", "iwr ", "uploadstring", "uploadfile", "uploaddata",
		"curl ", "curl_exec", "wget ", "requests.post", "urlopen", "fetch(", "lwp::", "->post(", "reqwest::",
		"conn.write",
	}},
	{downloads, []string{
		"http.get", "uri.open", "open-uri", "invoke-restmethod", "invoke-webrequest", "irm ", "iwr ",
		"downloadstring", "downloadfile", "downloaddata", "curl ", "wget ", "requests.get", "urlopen", "fetch(",
		"file_get_contents(\"http", "file_get_contents('http", "certutil -urlcache",
	}},
	{opensSocket, []string{
		"net.dial", "tcpsocket", "tcpclient", "fsockopen", "socket(", "/dev/tcp/", "tcpstream::connect",
	}},
	{startsShell, []string{
		"/bin/sh", "/bin/bash", "cmd.exe", "\"sh\"", "\"bash\"", "sh -i", "iex ", "iex(", "invoke-expression", "popen(",
	}},
	{evaluates, []string{
		"eval(", "eval ", "instance_eval", "iex ", "iex(", "| iex", "|iex", "invoke-expression", "| sh", "| bash",
		"-encodedcommand ", " -enc ", "\"-c\"", "[scriptblock]::create",
	}},
	{runsFromWeb, []string{
		"mshta http", "mshta.exe http", "mshta \"http", "/i:http", "msiexec /i http", "msiexec /q /i http",
	}},
	{schedules, []string{`currentversion\run`, "register-scheduledtask", "schtasks /create"}},
	{decodes, []string{
		"decode64", "frombase64string", "decodestring", "base64_decode", "decode_base64", "b64decode", "unpack(\"m",
		"unpack('m", "unpack1(", "base64 -d", "atob(", "-encodedcommand ", " -enc ",
	}},
}

// A pair fires on the line of its second action, if the first was at most within lines earlier or later.
var pairs = [...]struct {
	first, second action
	within        int
	Hit
}{
	{namesCredential, reads, 3, Hit{
		Rule: finding.CredentialRead, Severity: finding.High, Message: "reads a credential file",
	}},
	{namesCredential, uploads, 15, Hit{
		Rule: finding.CredentialLeak, Severity: finding.Critical,
		Message: "makes a request next to the path of a credential file",
	}},
	{dumpsEnvironment, uploads, 8, Hit{
		Rule: finding.EnvironmentLeak, Severity: finding.High,
		Message: "makes a request next to a copy of the whole environment",
	}},
	{opensSocket, startsShell, 10, Hit{
		Rule: finding.ReverseShell, Severity: finding.Critical, Message: "starts a shell next to a socket",
	}},
	{downloads, evaluates, 4, Hit{
		Rule: finding.DownloadAndRun, Severity: finding.High, Message: "runs code next to a download",
	}},
	{decodes, evaluates, 4, Hit{
		Rule: finding.Obfuscated, Severity: finding.High, Message: "runs code next to decoding",
	}},
	{sendsStraySecret, sendsStraySecret, 0, Hit{
		Rule: finding.CredentialLeak, Severity: finding.High,
		Message: "puts a service's key next to the address of another",
	}},
	{runsFromWeb, runsFromWeb, 0, Hit{
		Rule: finding.DownloadAndRun, Severity: finding.Critical, Message: "has Windows run a web address",
	}},
	{schedules, schedules, 0, Hit{
		Rule: finding.Persistence, Severity: finding.High, Message: "names what Windows runs at login or on a schedule",
	}},
	{namesStartup, writes, 3, Hit{
		Rule: finding.Persistence, Severity: finding.High,
		Message: "writes to a file that runs at login or on a schedule",
	}},
	{namesAgentConfig, writes, 3, Hit{
		Rule: finding.AgentSettings, Severity: finding.High, Message: "writes to an agent's settings",
	}},
}

type place struct{ line, column int }

// Scan applies the lighter rules.
func Scan(language recon.Language, source string) []Hit {
	var seen [actions][]place
	number := 0
	for line := range strings.Lines(strings.ToLower(withoutComments(language, source))) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		for _, sign := range signs {
			if column := indexAny(line, sign.texts); column >= 0 && (sign.action != dumpsEnvironment || !strings.Contains(line, ".env = ")) { // a child's own
				seen[sign.action] = append(seen[sign.action], place{number, column})
			}
		}
		if language != recon.Shell && language != recon.Recipe && sensitive.StrayVariable(strings.ToUpper(line),
			hostOn(line)) != "" {
			seen[sendsStraySecret] = append(seen[sendsStraySecret], place{line: number})
		}
		for _, action := range pathActions(line) {
			seen[action] = append(seen[action], place{line: number})
		}
	}
	var hits []Hit
	for _, pair := range pairs {
		if (language == recon.Shell || language == recon.Recipe) && pair.second != startsShell {
			pair.within = 0 // the lines that parse are read as syntax, which is more exact
		}
		for _, second := range seen[pair.second] {
			firsts := seen[pair.first]
			i, _ := slices.BinarySearchFunc(firsts, second.line-pair.within, func(p place, line int) int {
				return p.line - line
			})
			if i < len(firsts) && firsts[i].line <= second.line+pair.within {
				hit := pair.Hit
				hit.Line, hit.Column = second.line, second.column
				hits = append(hits, hit)
			}
		}
	}
	return hits
}

// hostOn returns the host of the first web address in a line.
func hostOn(line string) sensitive.Host {
	_, rest, _ := strings.Cut(strings.Replace(line, "http://", "https://", 1), "https://")
	return sensitive.HostOf(rest[:strings.IndexAny(rest+`"`, "\"'`")])
}

// indexAny returns where one of the signs starts a word, or -1.
func indexAny(line string, signs []string) int {
	for _, sign := range signs {
		for at := 0; ; at++ {
			n := strings.Index(line[at:], sign)
			if n < 0 {
				break
			}
			at += n
			if at == 0 || !isLetter(line[at-1]) || !isLetter(sign[0]) {
				if after := at + len(sign); sign[0] != '|' || after == len(line) || !isLetter(line[after]) {
					return at
				}
			}
		}
	}
	return -1
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

// pathActions looks at the paths in a line, also those given as "a", "b" to be joined.
func pathActions(line string) []action {
	var found []action
	for _, separator := range [...]string{`", "`, `', '`, `","`} {
		line = strings.ReplaceAll(line, separator, "/")
	}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool {
		return strings.ContainsRune(" \t\n\"'`(),;=<>@+", r)
	}) {
		if !strings.ContainsAny(word, "/\\") && word[0] != '.' && word != "$profile" {
			continue
		}
		if sensitive.Read(word).Class == sensitive.Credential {
			found = append(found, namesCredential)
		}
		switch class := sensitive.Write(word).Class; {
		case class == sensitive.Startup || class == sensitive.Login || word == "$profile":
			found = append(found, namesStartup)
		case class == sensitive.AgentConfig || class == sensitive.AgentMemory:
			found = append(found, namesAgentConfig)
		}
	}
	return found
}
