package expression

import (
	"errors"
	"regexp"
	"strings"
)

var (
	errLookAround    = errors.New("patterns cannot look ahead or behind")
	errBackReference = errors.New("patterns cannot refer back to a group")
	errPossessive    = errors.New("patterns cannot have possessive quantifiers or atomic groups")
	errNestedClass   = errors.New(`patterns cannot nest or intersect character classes; write \[ for a bracket`)
	errFlags         = errors.New("of the flags in a pattern only i, m, s and u are supported")
)

// classEscapes has the escapes that Go lacks or reads otherwise, as the inside of a class.
// The capital of each is its complement.
var classEscapes = map[byte]string{
	's': `[:space:]`,
	'h': ` \t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}`,
	'v': `\n-\r\x{85}\x{2028}\x{2029}`,
}

var (
	posixClass = regexp.MustCompile(`^\\([pP])\{(Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space)\}`)
	property   = regexp.MustCompile(`^\\([pP])\{(?:Is)?(\w*)\}`)
	codePoint  = regexp.MustCompile(`^\\(?:u([0-9a-fA-F]{4})|x\{([0-9a-fA-F]+)\})`)
	flagGroup  = regexp.MustCompile(`^\(\?([a-zA-Z-]+)[:)]`)
	repetition = regexp.MustCompile(`^(?:[*+?]|\{\d+,?\d*\})\+`)
)

// translator rewrites a Java pattern for Go's regexp, and refuses what would be misread.
type translator struct {
	out     strings.Builder
	inClass bool
	// dotAll is set once a flag has been seen that changes the dot, which Go then handles.
	dotAll bool
}

func translatePattern(java string) (string, error) {
	var t translator
	for java != "" {
		step := t.outside
		if java[0] == '\\' && len(java) > 1 {
			step = t.escape
		} else if t.inClass {
			step = t.inside
		}
		written, read, err := step(java)
		if err != nil {
			return "", err
		}
		t.out.WriteString(written)
		java = java[read:]
	}
	return t.out.String(), nil
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func (t *translator) outside(java string) (written string, read int, err error) {
	switch {
	case hasAnyPrefix(java, "(?=", "(?!", "(?<=", "(?<!"):
		return "", 0, errLookAround
	case hasAnyPrefix(java, "(?>") || repetition.MatchString(java):
		return "", 0, errPossessive
	case java[0] == '.' && !t.dotAll:
		return `[^\n\r\x{85}\x{2028}\x{2029}]`, 1, nil
	case java[0] == '[':
		// A ] that comes first in a class is one of its members.
		t.inClass, read = true, 1
		for _, opening := range []string{"^", "]"} {
			if strings.HasPrefix(java[read:], opening) {
				read++
			}
		}
		return java[:read], read, nil
	}
	if m := flagGroup.FindStringSubmatch(java); m != nil {
		if strings.Trim(m[1], "imsu-") != "" {
			return "", 0, errFlags
		}
		t.dotAll = t.dotAll || strings.Contains(m[1], "s")
		// Go always folds case by Unicode, which is what u asks for.
		return strings.Replace(strings.ReplaceAll(m[0], "u", ""), "(?)", "", 1), len(m[0]), nil
	}
	return java[:1], 1, nil
}

func (t *translator) inside(java string) (written string, read int, err error) {
	if hasAnyPrefix(java, "[", "&&") {
		return "", 0, errNestedClass
	}
	t.inClass = java[0] != ']'
	return java[:1], 1, nil
}

func (t *translator) escape(java string) (written string, read int, err error) {
	letter := java[1]
	switch {
	case '1' <= letter && letter <= '9' || letter == 'k':
		return "", 0, errBackReference
	case letter == 'Q':
		quoted, rest, _ := strings.Cut(java[2:], `\E`)
		return strings.ReplaceAll(regexp.QuoteMeta(quoted), "-", `\-`), len(java) - len(rest), nil
	case letter == 'e':
		return `\x1B`, 2, nil
	case letter == 'R' && !t.inClass:
		return `(?:\r\n|[` + classEscapes['v'] + `])`, 2, nil
	case letter == 'S':
		return t.class("[:^space:]"), 2, nil
	case classEscapes[letter] != "":
		return t.class(classEscapes[letter]), 2, nil
	case (letter == 'H' || letter == 'V') && !t.inClass:
		return "[^" + classEscapes[letter+'a'-'A'] + "]", 2, nil
	}
	if m := codePoint.FindStringSubmatch(java); m != nil {
		return `\x{` + m[1] + m[2] + `}`, len(m[0]), nil
	}
	if m := posixClass.FindStringSubmatch(java); m != nil {
		return t.class("[:" + strings.NewReplacer("p", "", "P", "^").Replace(m[1]) + strings.ToLower(m[2]) + ":]"), len(m[0]), nil
	}
	if m := property.FindStringSubmatch(java); m != nil {
		return `\` + m[1] + "{" + m[2] + "}", len(m[0]), nil
	}
	return java[:2], 2, nil
}

// class wraps members in brackets, unless they are inside some already.
func (t *translator) class(members string) string {
	if t.inClass {
		return members
	}
	return "[" + members + "]"
}
