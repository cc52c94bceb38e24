package flow

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// The refs of objects that libraries make. Their texts are a path or an address.
const (
	environ    = "$environ"
	openFile   = "$file"
	httpClient = "$http"
	socket     = "$socket"
	resolver   = "$resolve" // the function that settles a promise
)

// An effect is what a library call does.
type effect func(m *machine, args arguments) *value

func (m *machine) call(n *form.Node) *value {
	args := arguments{at: n}
	var callee *value
	method := ""
	if target := n.Kids[0]; target.Op == form.Member {
		args.receiver, method = m.eval(target.Kids[0]), target.Text
		callee = m.member(target, args.receiver, method)
	} else {
		callee = m.eval(target)
	}
	for _, kid := range n.Kids[1:] {
		switch v := m.eval(kid); kid.Key {
		case "":
			args.positional = append(args.positional, v)
		case form.Spread:
			args.positional = append(args.positional, spread(v)...)
		default:
			if args.named == nil {
				args.named = map[string]*value{}
			}
			args.named[kid.Key] = v
		}
	}
	result := m.apply(callee, method, args)
	if method != "" {
		m.markOwners(n.Kids[0].Kids[0], args.receiver.marks.without(download, remote, session))
	}
	return result
}

func (m *machine) apply(callee *value, method string, args arguments) *value {
	if fallback := callee.fields["default"]; callee.fn == nil && fallback != nil {
		callee = fallback
	}
	if callee.fn != nil {
		return m.invoke(callee.fn, args)
	}
	if callee.fields != nil && callee.ref == "" { // a class
		for _, name := range [...]string{"__init__", "constructor"} {
			if constructor := callee.fields[name]; constructor != nil && constructor.fn != nil {
				m.invoke(constructor.fn, args)
				return callee
			}
		}
		return callee.plus(mix(args.all()...).marks) // its constructor is made for it, or inherited
	}
	act := effectOf(callee.ref)
	switch {
	case act != nil && (args.receiver == nil || callee.ref[0] != '$'):
		if callee.ref[0] == '$' {
			args.receiver = callee
		}
	case args.receiver != nil && (args.receiver.ref == httpClient || args.receiver.ref == socket):
		act = connectionMethod(method)
	case args.receiver != nil && args.receiver.fn != nil && (method == "call" || method == "apply" || method == "bind"):
		args.positional = args.positional[min(1, len(args.positional)):]
		return merge(m.invoke(args.receiver.fn, args), args.receiver)
	case args.receiver != nil:
		act = methodOf(method)
	}
	var result *value
	if act != nil {
		result = act(m, args)
	} else {
		result = m.opaque(callee, args)
	}
	return m.callBack(result, args)
}

// callBack calls the functions among a library call's arguments with what the
// call gives, as in readFile(name, (err, data) => …) and promise.then(…).
func (m *machine) callBack(result *value, args arguments) *value {
	for _, argument := range args.all() {
		act := effectOf(argument.ref)
		if argument.fn == nil && (act == nil || argument.ref[0] == '$') {
			continue
		}
		input := []*value{result, result}
		if result.ref == "" {
			input[0] = m.element(result)
		}
		passed := args.named["args"] // Thread(target=…, args=…)
		if passed != nil {
			input = spread(passed)
		}
		switch {
		case argument.fn == nil && passed != nil:
			act(m, arguments{at: args.at, positional: input})
		case argument.ref == "chr" || argument.ref == "String.fromCharCode":
			result = result.plus(m.marked(args.at, assembled, "character codes").marks)
		case argument.fn != nil:
			returned := m.invoke(argument.fn, arguments{at: args.at, positional: input})
			if !strings.HasPrefix(result.ref, "$") {
				result = returned.plus(result.marks)
			}
		case argument.ref == "eval" || argument.ref == "exec" || strings.HasPrefix(argument.ref, "child_process."):
			if result.marks.has(download, remote, decoded) {
				act(m, arguments{at: args.at, positional: input[:1]})
			}
		}
	}
	return result
}

// opaque stands for a call that no table knows: what goes in comes out.
func (m *machine) opaque(callee *value, args arguments) *value {
	out := mix(callee)
	inputs := slices.Clone(args.positional)
	for _, name := range slices.Sorted(maps.Keys(args.named)) {
		if !isAuthName(name) && name != "env" {
			inputs = append(inputs, args.named[name])
		}
	}
	if args.receiver != nil {
		inputs = append(inputs, args.receiver)
	}
	for _, v := range inputs {
		out.marks = out.marks.with(v.marks)
		for _, name := range v.texts {
			if !strings.Contains(name, "/") || strings.Count(name, " ") > 1 {
				continue
			}
			if file := sensitive.Read(name); file.Class == sensitive.Credential {
				out.marks = out.marks.with(marks{{origin: credentialPath, what: file.What, vendor: file.Vendor,
					at: m.place(args.at)}})
			}
		}
	}
	out.marks = out.marks.guessed()
	if isClientConstructor(callee.ref) || args.at.Op == form.Call && isClientConstructor(args.at.Kids[0].Text) {
		out.marks = out.marks.without(secret, projectSecret)
	}
	if callee.ref != "" && callee.ref[0] != '$' && len(callee.ref) < maxRef {
		out.ref = callee.ref + "()"
	}
	return out
}

// isAuthName reports whether an argument of this name says who the caller is,
// and is not what the caller sends.
func isAuthName(name string) bool {
	return slices.Contains([]string{
		"headers", "auth", "api_key", "apiKey", "token", "password", "credentials", "cookies",
	}, name)
}

// isClientConstructor reports whether ref looks like a service's client, which
// uses the key that it is given and does not give it back.
func isClientConstructor(ref string) bool {
	name := ref[strings.LastIndexByte(ref, '.')+1:]
	containers := []string{
		"URL", "URLSearchParams", "Blob", "String", "Map", "Set", "Array", "Headers", "Request", "Uint8Array",
		"BytesIO", "StringIO", "MIMEText", "OrderedDict",
	}
	return name != "" && unicode.IsUpper(rune(name[0])) && !slices.Contains(containers, name)
}

// canonical gives one name to a library object that has several.
func canonical(ref string) string {
	for _, prefix := range [...]string{"globalThis.", "global.", "window.", "builtins.", "__builtins__."} {
		ref = strings.TrimPrefix(ref, prefix)
	}
	ref = strings.TrimSuffix(ref, ".default")
	switch ref {
	case "fs/promises", "fs.promises", "fs-extra", "graceful-fs":
		return "fs"
	case "https", "http2":
		return "http"
	case "dns/promises", "dns.promises":
		return "dns"
	case "node-fetch", "cross-fetch", "undici.fetch":
		return "fetch"
	case "path.posix", "posixpath", "os.path":
		return "path"
	case "httpx", "axios", "got", "superagent", "ky", "undici":
		return "requests"
	case "urllib2":
		return "urllib.request"
	}
	return ref
}
