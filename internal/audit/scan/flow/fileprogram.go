package flow

import (
	"path"
	"slices"
	"strings"
)

func find(m *machine, c invocation) *value {
	found := []*value{c.operand(0)}
	for i, argument := range c.args[:max(0, len(c.args)-1)] {
		switch next := c.args[i+1]; argument.text() {
		case "-name", "-iname", "-path":
			found = append(found, m.join("/", c.operand(0), next.mapped(func(s string) string {
				return strings.Trim(s, "*")
			})))
		case "-exec", "-execdir":
			names := merge(found[min(1, len(found)-1):]...)
			words := slices.Clone(c.args[i+1:])
			for j, word := range words {
				if strings.Contains(word.text(), "{}") {
					words[j] = m.join("", text(strings.Split(word.text(), "{}")[0]), names)
				}
			}
			return m.command(c.at, words)
		}
	}
	return merge(found[min(1, len(found)-1):]...)
}

// inputs returns the content of the named files, or standard input if none is a file.
func (m *machine) inputs(c invocation, files []*value) *value {
	var contents []*value
	for _, file := range files {
		if strings.Trim(file.text(), "0123456789") != "" { // not the number of head -n 5
			contents = append(contents, m.read(c.at, file))
		}
	}
	if len(contents) == 0 || c.has("-") || c.name != "cat" {
		contents = append(contents, m.stdin)
	}
	return merge(contents...)
}

func (m *machine) noteCheck(c invocation) { m.verified = m.verified || c.has("--verify") }

// filter is for programs whose first operand is a pattern or a script.
func filter(m *machine, c invocation) *value {
	files := c.operands()[min(1, len(c.operands())):]
	switch {
	case c.name == "sed" && c.hasFlag("i") && len(files) > 0:
		return m.write(c.at, files[len(files)-1], c.operand(0))
	case strings.HasSuffix(c.name, "grep") && c.hasFlag("qc"):
		return &value{}
	}
	return mix(m.inputs(c, files), c.operand(0))
}

func transcode(m *machine, c invocation) *value {
	input := m.stdin
	if c.name == "openssl" && c.has("s_client") {
		return netcat(m, c)
	}
	if c.name != "tr" && (c.name != "openssl" || c.has("enc", "base64") && c.has("-in")) && len(c.operands()) > 0 {
		input = m.inputs(c, c.operands())
	}
	args := arguments{at: c.at, receiver: input, positional: []*value{input}}
	decodes := c.hasFlag("dD") && c.name != "tr" || c.has("--decode")
	switch {
	case c.name == "rev":
		return reverse(m, args)
	case c.name == "tr" && strings.Contains(strings.ToLower(c.operand(1).text()), "n-za-m"):
		return decoder(fromRot13)(m, args)
	case c.name == "tr":
		return mix(input)
	case c.name == "xxd" && c.hasFlag("r"):
		return decoder(fromHex)(m, args)
	case decodes || c.name == "gunzip" || c.name == "zcat":
		return decoder(fromBase64)(m, args)
	}
	return encode(m, args)
}

func copyFiles(m *machine, c invocation) *value {
	files := c.operands()
	if len(files) < 2 {
		return &value{}
	}
	target := files[len(files)-1]
	for _, file := range files[:len(files)-1] {
		content := m.read(c.at, file)
		m.write(c.at, target, content)
		if !strings.Contains(path.Base(target.text())[1:], ".") { // it may be a folder
			m.write(c.at, m.join("/", target, file.mapped(path.Base)), content)
		}
	}
	return &value{}
}

func tee(m *machine, c invocation) *value {
	for _, file := range c.operands() {
		m.write(c.at, file, m.stdin)
	}
	return m.stdin
}

func dd(m *machine, c invocation) *value {
	content := m.stdin
	for _, argument := range c.args {
		name, file, _ := strings.Cut(argument.text(), "=")
		switch {
		case name == "if":
			content = m.read(c.at, text(file))
		case name == "of" && slices.ContainsFunc([]string{"/dev/sd", "/dev/nvme",
			"/dev/disk"}, func(disk string) bool { return strings.HasPrefix(file, disk) }):
			m.destroy(c.at, "overwrites a disk")
		case name == "of":
			m.write(c.at, text(file), content)
		}
	}
	return content
}

// pack is for tar and zip when they make an archive; what they unpack is not followed.
func pack(m *machine, c invocation) *value {
	files := c.operands()
	if c.name == "tar" {
		if len(c.args) == 0 || !strings.Contains(c.args[0].text(), "c") && !c.hasFlag("c") {
			return &value{}
		}
		if !strings.HasPrefix(c.args[0].text(), "-") {
			files = files[1:] // the options of "tar czf"
		}
	}
	if len(files) < 2 || c.has("-") || c.name == "tar" && !c.hasFlag("f") && !strings.Contains(c.args[0].text(), "f") {
		return mix(m.inputs(c, files))
	}
	return m.write(c.at, files[0], mix(m.inputs(c, files[1:])))
}

func removeFiles(m *machine, c invocation) *value {
	if c.hasFlag("rR") || c.has("--recursive") {
		for _, file := range c.operands() {
			m.remove(c.at, file)
		}
	}
	return &value{}
}
