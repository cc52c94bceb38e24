package flow

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
)

// An optionUse says what a web client does with an option's value.
type optionUse uint8

const (
	noValue optionUse = iota
	ignored           // a setting
	header            // says who the caller is
	data              // is sent, and may name a file after @
	upload            // names a file that is sent
	saveTo            // names a file for the answer
)

var webOptions table[optionUse]

func webOptionRows() []row[optionUse] {
	return []row[optionUse]{
		{"-H --header -u --user --oauth2-bearer -b --cookie --password", header},
		{"-d --data --data-binary --data-raw --data-urlencode --data-ascii --json -F --form --post-data --body-data " +
			"-A --user-agent -e --referer", data},
		{"-T --upload-file --post-file --body-file", upload},
		{"-o --output --output-document", saveTo},
		{"-X --request -m --max-time --connect-timeout --retry --proto -w --write-out --cacert --cert --key " +
			"--netrc-file -x --proxy", ignored},
	}
}

// webOption reads the option at the start of args, and says how many words it took.
func webOption(program string, args []*value) (use optionUse, argument *value, taken int) {
	word := args[0].text()
	name, attached, _ := strings.Cut(word, "=")
	if isShortFlag(word) {
		for i := 1; i < len(word) && use == noValue; i++ {
			name, attached = "-"+word[i:i+1], word[i+1:]
			if program != "wget" {
				use = webOptions.get(name, webOptionRows)
			} else if name == "-O" {
				use = saveTo
			}
		}
	} else {
		use = webOptions.get(name, webOptionRows)
	}
	switch {
	case use == noValue:
		return noValue, nil, 1
	case attached != "" || len(args) == 1:
		return use, text(attached).plus(args[0].marks), 1
	}
	return use, args[1], 2
}

func webClient(m *machine, c invocation) *value {
	address, headers, body := &value{}, &value{}, &value{}
	var output *value
	for args := c.args; len(args) > 0; {
		if !strings.HasPrefix(args[0].text(), "-") {
			if len(address.texts) == 0 || strings.Contains(args[0].text(), "://") {
				address = args[0]
			}
			body, args = mix(body, args[0]), args[1:]
			continue
		}
		use, argument, taken := webOption(c.name, args)
		args = args[taken:]
		switch use {
		case header:
			headers = mix(headers, argument)
		case data:
			body = mix(body, argument, m.attachment(c, argument))
		case upload:
			body = mix(body, m.attachment(c, m.join("", text("@"), argument)))
		case saveTo:
			output = argument
		}
	}
	if c.name != "curl" && c.name != "wget" {
		body = mix(body, m.stdin)
	}
	answer := m.send(c.at, address, headers.marks, body.marks)
	if output == nil && (c.name == "wget" || c.hasFlag("O")) {
		output = address.mapped(path.Base)
	}
	if output == nil || output.text() == "-" {
		return answer
	}
	return m.write(c.at, output, answer)
}

// attachment returns the content of the file that an argument names as @file,
// field=@file or field=<file.
func (m *machine) attachment(c invocation, argument *value) *value {
	names := &value{marks: argument.marks}
	for _, word := range argument.texts {
		field, name, found := strings.Cut(strings.Replace(word, "=<", "=@", 1), "@")
		if found && !strings.ContainsAny(field, " {\"") {
			name, _, _ = strings.Cut(name, ";")
			names.addText(name)
		}
	}
	switch {
	case len(names.texts) == 0:
		return &value{}
	case names.text() == "-" || names.text() == "/dev/stdin":
		return m.stdin
	}
	return m.read(c.at, names)
}

func netcat(m *machine, c invocation) *value {
	if c.hasFlag("z") && c.name != "openssl" {
		return &value{} // a check for an open port
	}
	address, body := &value{}, m.stdin
	for i, argument := range c.args {
		word := argument.text()
		kind, rest, _ := strings.Cut(word, ":")
		runsNext := slices.Contains([]string{"--exec", "--sh-exec"}, word) ||
			isShortFlag(word) && len(word) <= 6 && strings.ContainsAny(word[len(word)-1:], "ec")
		switch kind = strings.ToLower(kind); {
		case runsNext && i+1 < len(c.args) && c.name != "openssl":
			body = mix(body, m.execute(c.at, recon.Shell, c.args[i+1]))
		case kind == "exec" || kind == "system":
			command, _, _ := strings.Cut(rest, ",")
			body = mix(body, m.execute(c.at, recon.Shell, text(command)))
		case strings.HasPrefix(kind, "tcp") || kind == "openssl":
			address = text(rest)
		case len(address.texts) == 0 && hostIn(argument) != "" && !strings.HasPrefix(word, "/"):
			address = argument
		}
	}
	m.send(c.at, address, nil, body.marks)
	return m.marked(c.at, remote, "a socket")
}

// remoteCopy sends standard input, and for scp and rsync the files before the last operand.
func remoteCopy(m *machine, c invocation) *value {
	var operands []*value
	for i, argument := range c.args {
		isSetting := i > 0 && slices.Contains([]string{
			"-i", "-e", "-o", "-F", "-p", "-P", "-s", "--exclude",
		}, c.args[i-1].text())
		if !isSetting && !strings.HasPrefix(argument.text(), "-") {
			operands = append(operands, argument)
		}
	}
	if len(operands) == 0 {
		return &value{}
	}
	if c.name != "scp" && c.name != "rsync" {
		m.send(c.at, operands[0], nil, m.stdin.marks)
		return &value{}
	}
	target := operands[len(operands)-1]
	if !strings.Contains(target.text(), ":") {
		return copyFiles(m, invocation{c.at, c.name, operands})
	}
	m.send(c.at, target, nil, m.inputs(c, operands[:len(operands)-1]).marks)
	return &value{}
}

// serviceClient knows the subcommands that publish files, as in "aws s3 cp" and
// "gh gist create". Only a credential is of interest: the rest is their purpose.
func serviceClient(m *machine, c invocation) *value {
	operands := c.operands()
	verb := slices.IndexFunc(operands, func(v *value) bool {
		return slices.Contains([]string{"cp", "sync", "copy", "create", "upload"}, v.text())
	})
	if verb < 0 {
		return credentialTool(m, c)
	}
	files := operands[verb+1:]
	if c.name != "gh" && len(files) > 0 {
		files = files[:len(files)-1] // the destination
	}
	files = slices.DeleteFunc(files, func(v *value) bool {
		return strings.Contains(v.text(), " ") || !mayNameCredential(v)
	})
	m.send(c.at, &value{}, nil, m.inputs(c, files).marks.without(secret, local, identity))
	return &value{}
}
