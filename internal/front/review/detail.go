package review

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
)

// describe returns all there is to say about an item, one span a line.
func (s *screen) describe(it item) []span {
	text := []span{{bold, visible.Line(it.name())}}
	for _, flag := range it.flags() {
		text = append(text, span{yellow, "! " + flag.Name + ": " + flag.Reason})
	}
	switch {
	case it.skip != nil:
		return append(text, span{yellow, "It was not compared and cannot be applied: " + visible.Line(it.skip.Reason)})
	case it.branch != nil:
		return append(text, span{plain, "The branch has moved: " + it.branch.Span()},
			span{dim, "Your own branch is fast-forwarded if it has not moved and you apply every file that the commits change."},
			span{dim, "Otherwise the commits come home on a branch under airlock/."})
	}
	if writer, known := s.Writers.Of(path.Clean(it.name())); known {
		text = append(text, span{cyan, "by " + writer.String()})
	}
	if it.group != nil {
		text = append(text, span{plain, it.group.Describe()}, span{dim, "→ lists them one by one."})
		if len(it.group.Flags) > 0 && it.group.Repository == "" {
			text = append(text, span{dim, "The folder's tick leaves out the flagged ones."})
		}
		return text
	}
	lines, err := it.change.Lines()
	if err != nil {
		return append(text, span{red, visible.Line(err.Error())})
	}
	for _, l := range lines {
		text = append(text, span{styleOf(l.Kind), strings.ReplaceAll(visible.Text(l.Text), "\t", "    ")})
	}
	return text
}

func styleOf(kind workspace.LineKind) style {
	switch kind {
	case workspace.LineAdded:
		return green
	case workspace.LineRemoved:
		return red
	case workspace.LineHunk:
		return cyan
	case workspace.LineNote:
		return dim
	}
	return plain
}
