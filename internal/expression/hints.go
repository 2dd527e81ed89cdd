package expression

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// bareDate finds dates that are read as arithmetic. It matches strings and whole date
// literals too, so as to pass over them.
var bareDate = regexp.MustCompile(`"[^"]*"|'[^']*'|` + "`[^`]*`" + `|\d\d/\d\d/\d{4}-\d\d:|` +
	`\b(\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?|\d\d?-\d\d?-\d{4}|\d\d?/\d\d?/\d{4})\b`)

func (c *compiler) warnOfBareDates() {
	for _, match := range bareDate.FindAllStringSubmatchIndex(c.source, -1) {
		if match[2] < 0 {
			continue
		}
		at := file.Location{From: match[2], To: match[3]}
		written, operation := c.source[at.From:at.To], "division"
		if strings.Contains(written, "-") {
			operation = "subtraction"
		}
		switch day, ok := parseDay(written); {
		case !ok:
		case c.syntax == Expr:
			c.warnf(at, "this is a %s; the date is written date(%q)", operation, day.Format(time.DateOnly))
		default:
			c.warnf(at, "this is a %s; the date is written %s-00:00:00", operation, day.Format("02/01/2006"))
		}
	}
}

func parseDay(text string) (time.Time, bool) {
	for _, layout := range []string{"2006/1/2", "2/1/2006", "1/2/2006"} {
		if day, err := time.Parse(layout, strings.ReplaceAll(text, "-", "/")); err == nil {
			return day, 1900 <= day.Year() && day.Year() < 2200
		}
	}
	return time.Time{}, false
}

// suggestQuotes improves the error about an unknown word that is compared with text,
// unless a name was found that it may be a slip for.
func (c *compiler) suggestQuotes(word, other *term) {
	if !other.typ.is(event.String) || other.isConstant() {
		return
	}
	for i := range c.problems {
		p := &c.problems[i]
		if p.From != word.at.From || p.To != word.at.To {
			continue
		}
		name := c.source[p.From:p.To]
		if cause, _, unhelped := strings.Cut(p.Message, namesHere); unhelped && !strings.Contains(name, ".") {
			p.Message = fmt.Sprintf("%s; text needs quotes, as in '%s'", cause, clip(name))
		}
	}
}
