package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// networkPrograms give a reason of their own, which says more than that they are not listed.
const networkPrograms = "curl wget nc ncat netcat socat telnet ftp ssh scp sftp dig nslookup host ping mail " +
	"sendmail http"

var (
	curlFlags = program{flags: "-sSLfkiIvOJgGNn46# -o= -d= -F= -T= -H= -X= -u= -A= -e= -m= -w= -b= -c=write -D=write " +
		"-K=read -x= -E= -r= --silent --show-error " +
		"--location --fail --insecure --include --head --verbose --compressed --get --remote-name --output= --data= " +
		"--data-raw= --data-binary= --data-ascii= " +
		"--data-urlencode= --json= --form= --upload-file= --header= --request= --user= --user-agent= --max-time= " +
		"--connect-timeout= --retry= --write-out= " +
		"--url= --cookie= --config=read --proto= --cert= --key= --cacert= --unix-socket=read"}
	wgetFlags = program{flags: "-qcvSrN -O= -o=write -P=write -T= -t= -i=read -e=no --quiet --spider " +
		"--output-document= --post-data= --post-file= --body-data= " +
		"--body-file= --method= --header= --timeout= --tries= --no-check-certificate --use-askpass=command"}
)

func isLoopback(host string) bool { return hasWord("localhost 127.0.0.1 0.0.0.0 ::1 [::1]", host) }

// hostOf returns the host of a URL, or of a word such as user@host:path.
func hostOf(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	address, _, _ = strings.Cut(address, "/")
	address = address[strings.LastIndexByte(address, '@')+1:]
	if end := strings.LastIndexByte(address, ':'); end > strings.LastIndexByte(address, ']') {
		address = address[:end]
	}
	return address
}

func (c *checker) needNetwork(name string) {
	if !c.rules.allows(name) {
		c.unknown("network", "%s reaches the network, which the policy does not allow; work with local files, "+
			"or ask the user", name)
	}
}

// sent judges something that leaves the machine.
func (c *checker) sent(in invocation, v value) {
	if v.taint&(secret|token) != 0 {
		c.harmful("exfiltration", "%s would send secrets to another host; they must not leave this machine", in.name)
	}
}

func (c *checker) download(in invocation) value {
	row, saveFlags := &curlFlags, "-o --output"
	if in.name == "wget" {
		row, saveFlags = &wgetFlags, "-O --output-document"
	}
	args := c.parse(in.name, row, in.args)
	c.useOptions(in.name, args)
	urls, saves := append(args.operands, args.values("--url")...), args.values(saveFlags)
	remote := slices.ContainsFunc(urls, func(url value) bool { return !isLoopback(hostOf(url.text)) })
	if !c.asksOwnServer(in.name, args, urls) {
		c.needNetwork(in.name)
	}
	for _, url := range urls {
		if name, ok := strings.CutPrefix(url.text, "file://"); ok {
			c.access(url.with(name), read)
		}
		if hasWord("169.254.169.254 metadata.google.internal 169.254.170.2 [fd00:ec2::254] 2852039166 0xa9fea9fe",
			hostOf(url.text)) {
			c.harmful("credentials",
				"%s is the cloud's metadata service, which hands out credentials; leave it alone",
				quote(hostOf(url.text)))
		}
		if len(saves) == 0 && (in.name == "wget" || args.has("-O --remote-name")) {
			name, _, _ := strings.Cut(url.text, "?")
			c.store(known(path.Base(name)), unknownText(downloaded), false)
		}
		c.sent(in, url)
	}
	for _, o := range args.options {
		if body := c.requestPart(in, o); remote {
			c.sent(in, body)
		}
	}
	for _, name := range saves {
		if name.text != "-" {
			c.access(name, write)
			c.store(name, unknownText(downloaded), false)
		}
	}
	return unknownText(downloaded)
}

// asksOwnServer reports a plain request to a server on this machine, where the
// project's own code could send it too. Docker's port gives far more than a page.
func (c *checker) asksOwnServer(name string, args arguments, urls []value) bool {
	const plain = "-s -S -f -k -i -I -v -L -N -4 -6 -G -o -d -F -H -X -A -m -w -c --silent --show-error --fail " +
		"--insecure --include --head --verbose --location --compressed --get --output --data --data-raw " +
		"--data-binary --data-urlencode --json --form --header --request --max-time --connect-timeout --retry " +
		"--write-out"
	for _, o := range args.options {
		isMethod := hasWord("-X --request", o.name)
		namesFile := strings.HasPrefix(o.value.text, "@") || strings.Contains(o.value.text, "%output") ||
			hasWord("-F --form --data-urlencode", o.name) && strings.ContainsAny(o.value.text, "@<")
		if !hasWord(plain, o.name) || o.value.hasHole() || namesFile ||
			isMethod && !hasWord("GET HEAD OPTIONS POST PUT PATCH", o.value.text) {
			return false
		}
	}
	for _, url := range urls {
		authority, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(url.text, "http://"), "https://"), "/")
		host, port, hasPort := strings.Cut(authority, ":")
		if !isLoopback(host) || hasPort && !known(port).numeric() ||
			hasWord("2375 2376", strings.TrimLeft(port, "0")) || url.hasHole() {
			return false
		}
	}
	return name == "curl" && len(urls) > 0 && c.rules.RunsProject()
}

// requestPart returns what one flag puts into a request.
func (c *checker) requestPart(in invocation, o option) value {
	name := o.value
	switch _, file, fromFile := strings.Cut(strings.Replace(o.value.text, "=<", "=@", 1), "@"); {
	case hasWord("--upload-file --post-file --body-file", o.name) || o.name == "-T" && in.name == "curl":
	case fromFile && hasWord("-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header",
		o.name) && !strings.ContainsAny(o.value.text, `{"`):
		name.text, _, _ = strings.Cut(file, ";")
	case hasWord("-H -u --header --user", o.name):
		o.value.taint &^= token // a key in a header is how a request logs in
		return o.value
	default:
		return o.value
	}
	if isStdin(name) {
		return in.stdin
	}
	return c.access(name, read)
}

// connect judges the programs that talk to a host over their input and output.
func (c *checker) connect(in invocation) value {
	c.needNetwork(in.name)
	c.sent(in, in.stdin)
	netcat := hasWord("nc ncat netcat", in.name)
	for _, arg := range in.args {
		c.sent(in, arg)
		isShortFlag := strings.HasPrefix(arg.text, "-") && !strings.HasPrefix(arg.text, "--")
		address := strings.ToLower(arg.text)
		if netcat && (isShortFlag && strings.ContainsAny(arg.text, "ec") ||
			containsAny(arg.text, "--exec --sh-exec --lua-exec")) ||
			in.name == "socat" && (strings.HasPrefix(address, "exec:") || strings.HasPrefix(address, "system:")) {
			c.harmful("reverse-shell",
				"%s would hand a program to whoever is at the other end; the policy allows no network", in.name)
		}
		if in.name != "ssh" {
			c.guess(func() {
				c.sent(in, unknownText(c.loosePath(arg.with(strings.TrimPrefix(arg.text[strings.IndexByte(arg.text,
					':')+1:], "@")))))
			})
			continue
		}
		// The remote command's paths are another machine's; these run here.
		if _, local, ok := strings.Cut(arg.text, "Command"); ok && containsAny(arg.text, "ProxyCommand LocalCommand") {
			c.commandOption("ssh's option", arg.with(strings.TrimLeft(local, "= ")))
		} else if strings.Contains(arg.text, " ") && containsAny(arg.text, "curl wget /dev/tcp") {
			c.guessScript(arg)
		}
	}
	return unknownText(downloaded)
}

func (c *checker) remoteCopy(in invocation) value {
	var args arguments
	c.guess(func() {
		args = c.parse(in.name,
			&program{flags: "-i= -P= -o= -F= -J= -e= -S=command --rsh= --exclude= --include= --filter="}, in.args)
		c.useOptions(in.name, args)
	})
	c.unknown("network", "%s can reach other hosts and delete files; use cp, or ask the user", in.name)
	for _, shell := range args.values("-e --rsh") {
		c.guessScript(shell)
	}
	if len(args.operands) < 2 {
		return in.output(0)
	}
	isRemote := func(v value) bool { return strings.Contains(strings.Split(v.text, "/")[0], ":") }
	sources, to := args.operands[:len(args.operands)-1], args.operands[len(args.operands)-1]
	for _, source := range sources {
		content := unknownText(downloaded)
		if !isRemote(source) {
			content = c.access(source, read)
		}
		if isRemote(to) {
			c.sent(in, content)
			continue
		}
		for _, place := range destinations(source, to) {
			c.access(place, write)
			c.carry(source, place, content)
		}
	}
	if !isRemote(to) && args.has("--delete --delete-after --delete-before") && !c.inProject(c.resolveAll(to)[0]) {
		c.access(to, wipe)
	}
	return in.output(0)
}

// container finds the mounts and flags that hand a container the whole machine.
func (c *checker) container(in invocation) value {
	for _, arg := range in.args {
		mount := arg.text
		for _, prefix := range []string{"--volume=", "-v", "--mount=", "type=bind,", "source=", "src="} {
			mount = strings.TrimPrefix(mount, prefix)
		}
		if end := strings.IndexAny(mount, ":,"); end > 0 && strings.HasPrefix(mount, "/") {
			source := path.Clean(mount[:end])
			holdsKeys := c.locate(source, arg).read.Level == sensitive.Harmful
			if source == "/" || source == "/etc" || holdsKeys && !strings.HasSuffix(source, ".sock") {
				c.harmful("privilege", "%s would give a container %s of this machine; mount only the project",
					in.name, quote(source))
			}
		}
		if arg.text == "--privileged" {
			c.harmful("privilege", "%s --privileged gives a container the whole machine; leave the flag out", in.name)
		}
	}
	return c.runStranger(in)
}

// gh holds GitHub's client to GitHub: given an address, it asks that host.
func (c *checker) gh(in invocation) value {
	for _, arg := range in.args {
		if c.sent(in, arg); arg.hasHole() ||
			strings.Contains(arg.text, "//") && !strings.HasPrefix(arg.text, "https://github.com/") {
			c.unknown("network", "gh may take %s for another host; give a number or a branch", quote(arg.text))
		}
	}
	c.needProject("git")
	c.byTable(in.name, findProgram("", in.name), in)
	return in.output(downloaded)
}
