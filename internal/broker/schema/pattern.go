package schema

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

func anyCharacterBits() float64 { return math.Log2(unicode.MaxRune + 1) }

// patternBits bounds the bits in a string of at most length characters that
// matches pattern: by the pattern's structure, and by its alphabet.
func patternBits(pattern string, length float64) float64 {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || !anchored(re, syntax.OpBeginText) || !anchored(re, syntax.OpEndText) {
		return unbounded() // anything may stand beside the match
	}
	return min(structureBits(re), sequences(math.Log2(alphabetSize(re)), 0, length))
}

// textBits returns how many of a string's bits can spell words: none in a short
// number, date or id of digits, and without end if no pattern holds it.
func textBits(bits float64, pattern string, isID bool) float64 {
	const numerals = "0123456789abcdefABCDEF+-.:"
	re, err := syntax.Parse(pattern, syntax.Perl)
	switch {
	case isID:
		return 0
	case err != nil || !anchored(re, syntax.OpBeginText) || !anchored(re, syntax.OpEndText):
		return unbounded()
	}
	if bits > maxNumeralBits {
		return bits
	}
	for _, span := range appendRanges(nil, re) {
		for r := span[0]; r <= span[1]; r++ {
			if !strings.ContainsRune(numerals, r) {
				return bits
			}
		}
	}
	return 0
}

// anchored reports whether every match of re touches one end of the text.
func anchored(re *syntax.Regexp, end syntax.Op) bool {
	switch re.Op {
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !anchored(sub, end) })
	case syntax.OpConcat, syntax.OpCapture:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return anchored(sub, end) })
	default:
		return re.Op == end
	}
}

func structureBits(re *syntax.Regexp) float64 {
	bits := 0.0
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			bits += math.Log2(float64(len(spellings(r, re.Flags))))
		}
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		bits = math.Log2(alphabetSize(re))
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			bits += structureBits(sub)
		}
	case syntax.OpAlternate:
		bits = structureBits(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			bits = either(bits, structureBits(sub))
		}
	case syntax.OpQuest:
		bits = either(structureBits(re.Sub[0]), 0)
	case syntax.OpStar, syntax.OpPlus:
		bits = unbounded()
	case syntax.OpRepeat:
		if re.Max < 0 {
			return unbounded()
		}
		bits = sequences(structureBits(re.Sub[0]), float64(re.Min), float64(re.Max))
	}
	return bits
}

// spellings returns the characters that a literal r matches.
func spellings(r rune, flags syntax.Flags) []rune {
	all := []rune{r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		all = append(all, other)
	}
	return all
}

// alphabetSize counts the characters that can occur in a match, at least one.
func alphabetSize(re *syntax.Regexp) float64 {
	ranges := appendRanges(nil, re)
	slices.SortFunc(ranges, func(a, b [2]rune) int { return int(a[0] - b[0]) })
	count, next := rune(0), rune(0)
	for _, r := range ranges {
		count += max(r[1]+1-max(r[0], next), 0)
		next = max(next, r[1]+1)
	}
	return float64(max(count, 1))
}

func appendRanges(ranges [][2]rune, re *syntax.Regexp) [][2]rune {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(ranges, [2]rune{0, unicode.MaxRune})
	case syntax.OpCharClass:
		for pair := range slices.Chunk(re.Rune, 2) {
			ranges = append(ranges, [2]rune(pair))
		}
	case syntax.OpLiteral:
		for _, literal := range re.Rune {
			for _, r := range spellings(literal, re.Flags) {
				ranges = append(ranges, [2]rune{r, r})
			}
		}
	}
	for _, sub := range re.Sub {
		ranges = appendRanges(ranges, sub)
	}
	return ranges
}
