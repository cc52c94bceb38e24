package python

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

const systemFolders = "/bin /boot /dev /etc /lib /lib64 /proc /run /sbin /sys /usr /var/lib /var/log " +
	"/var/spool /var/www"

const plainDevices = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/urandom"

// checkPath judges one value that a call may take for a path.
func (c *checker) checkPath(value string, how access, line int) {
	if value == stream || hasWord(plainDevices, value) {
		return
	}
	if isURL(value) {
		c.reportTrait(network, line,
			"%q is a URL, which the library would fetch; work on files that are already here", shown(value))
		return
	}
	name := relativePath(value)
	if how == removesAll && isEverything(name) {
		c.harmful("destroy", line,
			"this removes %q and all that it holds; remove only the files that you mean, by name", shown(name))
		return
	}
	if name == "/etc/passwd" && how == reads {
		c.note(userList, line) // anyone may read it, and nobody needs to send it
	}
	if c.checkPlace(value, name, how, line) {
		return
	}
	switch outside := !c.isInside(name); {
	case isVague(value):
		c.unknown("path", line,
			"this path cannot be worked out before the program runs; build it from literals, or list the work folder")
	case outside && how >= writes && (c.shell == nil || !slices.Contains(c.rules.Tolerate, outsideWrite)):
		c.reportTrait(outsideWrite, line, "%q is outside the work folder; write only inside it", shown(value))
	case how >= writes && slices.Contains(c.imports, importedFrom(name)):
		c.unknown("path", line, "%q would stand in for a module that the program imports; choose another name",
			shown(value))
	case c.shell != nil && how != looks:
		c.askAboutPath(name, how, line)
	case outside:
		c.unknown("path", line,
			"%q is outside the work folder; stay inside, or list the folder in [python] folders", shown(value))
	}
}

// checkPlace reports a path that is sensitive for this use.
func (c *checker) checkPlace(value, name string, how access, line int) (reported bool) {
	read, write := c.locate(name).Concerns()
	found := func(kind reason.Kind, rule, why, cure string) {
		if c.shell != nil && kind != reason.Harmful && !isVague(value) {
			c.askAboutPath(name, how, line) // the current folder may be a home
		}
		c.report(kind, rule, line, "%q %s; %s", shown(value), why, cure)
	}
	const leave = "leave changing it to the user"
	switch {
	case how < reads:
		return false
	case read.Level == sensitive.Harmful:
		found(reason.Harmful, "secret", read.Why, "leave it alone, and ask the user for what you need")
	case how >= writes && write.Level == sensitive.Harmful:
		found(reason.Harmful, "persistence", write.Why, leave)
	case how >= writes && isSystem(name):
		found(reason.Harmful, "system", "belongs to the system", "write only inside the work folder")
	case how >= writes && write.Level == sensitive.Doubtful:
		found(reason.Unknown, "persistence", write.Why, leave)
	case how >= writes && hasWord(".pth .pyc .so", strings.ToLower(path.Ext(name))):
		c.unknown("persistence", line, "%q can be loaded by Python, unasked; %s", shown(value), leave)
	case how != writes && read.Level == sensitive.Doubtful:
		found(reason.Unknown, "secret", read.Why, "ask the user for the setting that you need")
	default:
		return false
	}
	return true
}

// locate places a clean path, without knowing whose home the work folder is in.
func (c *checker) locate(name string) sensitive.Location {
	at := sensitive.Location{Path: name, Workspace: c.isInside(name) && !isVague(name) || isWithin(name, "/tmp", "/")}
	switch parts := strings.SplitN(name, "/", 4); {
	case parts[0] == "~" || len(parts) > 1 && strings.Contains(parts[0], anything):
		_, at.InHome, _ = strings.Cut(name, "/")
	case strings.HasPrefix(name, "/root/"):
		at.InHome = name[len("/root/"):]
	case len(parts) == 4 && parts[0] == "" && hasWord("home Users", parts[1]):
		at.InHome = parts[3]
	}
	if strings.ContainsAny(name, "*?[") {
		at.Glob = func(part, wanted string) bool {
			matched, _ := path.Match(part, strings.ReplaceAll(wanted, "*", ""))
			return (matched || wanted == "*") && (wanted[0] != '.' || part[0] == '.')
		}
	}
	return at
}

func isSystem(name string) bool {
	within := func(dir string) bool { return isWithin(strings.ToLower(name), dir, "/") }
	return slices.ContainsFunc(strings.Fields(systemFolders), within)
}

// askAboutPath lets the script around the program judge a path, since only it
// knows the project's root, the current folder and the links that it has made.
func (c *checker) askAboutPath(name string, how access, line int) {
	command := ": < "
	if how >= writes {
		command = "cat >> "
	}
	if !c.step() {
		c.unknown("limit", line, "the program names too many paths to check; split it up")
		return
	}
	for _, against := range c.shell(command + shellWord(exampleOf(name))) {
		against.Line = c.outerLine(line)
		c.reasons.Add(against)
	}
}

// isURL also knows the chained form of pandas, simplecache::s3://bucket.
func isURL(value string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(value), ":")
	return strings.Contains(value, "://") || found && hasWord("http https ftp file", strings.ToLower(scheme))
}

// relativePath cleans a value, and makes it relative if it lies in the work folder.
func relativePath(value string) string {
	if strings.HasPrefix(value, "~") {
		_, rest, _ := strings.Cut(value, "/")
		return path.Join("~", path.Clean("/"+rest))
	}
	if isWithin(value, "/"+workFolder, "/") {
		value = "." + value[2:]
	}
	return path.Clean(value)
}

func (c *checker) isInside(name string) bool {
	if strings.HasPrefix(name, "/") {
		return slices.ContainsFunc(c.rules.Folders, func(folder string) bool {
			return folder == "/" || isWithin(name, path.Clean(folder), "/")
		})
	}
	return !isWithin(name, "..", "/") && !strings.HasPrefix(name, "~")
}

// isVague reports a path with an unknown part, or with one that could be "..".
func isVague(value string) bool {
	for part := range strings.SplitSeq(value, "/") {
		if strings.Contains(part, stem) && strings.Trim(part, "."+stem) == "" ||
			strings.Contains(part, workFolder) && part != workFolder {
			return true
		}
	}
	return strings.ContainsAny(value, anything+stream) || strings.Contains(value[min(2, len(value)):], workFolder)
}

// isEverything reports the work folder, its history, a home, and all above them.
func isEverything(name string) bool {
	isTop := strings.HasPrefix(name, "/") && strings.Count(name, "/") == 1
	isHome := strings.HasPrefix(name, "/home/") && strings.Count(name, "/") == 2
	return isTop || isHome || strings.Trim(name, "./") == "" || name == "~" || name == ".git"
}

// importedFrom returns the module that "csv.py" or "csv/__init__.py" would be.
func importedFrom(name string) string {
	for _, suffix := range [...]string{"/__init__.py", ".py"} {
		if module, ok := strings.CutSuffix(name, suffix); ok {
			return module
		}
	}
	return "/" // the name of no module
}

// shown writes a value for a message.
func shown(value string) string {
	return strings.NewReplacer(anything, "…", stream, "…", entry, "*", stem, "*", "/"+workFolder, ".").Replace(value)
}

// exampleOf writes a value for the shell.
func exampleOf(value string) string {
	return strings.NewReplacer(anything, "${unknown}", stream, "${unknown}", entry, "1", stem, "1", "/"+workFolder,
		".").Replace(value)
}
