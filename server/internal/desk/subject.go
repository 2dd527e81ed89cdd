package desk

import (
	"crypto/sha256"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// subject stands for a key in memory and in the store.
type subject [16]byte

// subjectOf is a keyed hash. Cutting it to half leaves nothing to extend.
func subjectOf(secret []byte, key string) subject {
	var room [96]byte
	sum := sha256.Sum256(append(append(room[:0], secret...), key...))
	return subject(sum[:len(subject{})])
}

func (s subject) String() string { return string(s[:]) }

const (
	// A key shorter than longKey turns up in other text by chance.
	longKey = 12
	// maxText bounds each value that a case keeps, in bytes.
	maxText = 128
)

func labelOf(settings *model.Cases, key string) string {
	if settings.Masked {
		return event.Mask(key)
	}
	return clip(key)
}

// keepable makes a value fit for a case. A producer may have built it out of the key.
func keepable(settings *model.Cases, key, text string) string {
	if settings.Masked && len(key) >= longKey && len(text) >= len(key) && strings.Contains(text, key) {
		text = strings.ReplaceAll(text, key, event.Mask(key))
	}
	return clip(text)
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	end := maxText - len("…")
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}

var (
	// digitGroups is a number as people type it.
	digitGroups = regexp.MustCompile(`\d+(?:[ .\x{A0}-]\d+)*`)
	digitRun    = regexp.MustCompile(`\d+`)
	// A key may or may not have joiners in it.
	words = []*regexp.Regexp{regexp.MustCompile(`[\pL\pN]+(?:[-_.@:+/]+[\pL\pN]+)*=*`), regexp.MustCompile(`[\pL\pN]+`)}
)

// maskNote masks, in what an analyst wrote, the case's own key and whatever passes for a card's number.
func maskNote(note string, isKey func(string) bool) string {
	note = digitGroups.ReplaceAllStringFunc(note, func(number string) string {
		return maskGroups(number, func(digits string) bool { return isKey(digits) || isCardNumber(digits) })
	})
	for _, word := range words {
		note = word.ReplaceAllStringFunc(note, func(text string) string {
			if isKey(text) {
				return event.Mask(text)
			}
			return text
		})
	}
	return note
}

// maskGroups tries each run of groups, since a date or an amount may stand right beside the number.
func maskGroups(number string, secret func(digits string) bool) string {
	const longest = 19
	groups := digitRun.FindAllStringIndex(number, -1)
	var masked strings.Builder
	done := 0
	for first := 0; first < len(groups); first++ {
		digits, found, end := "", "", first
		for last := first; last < len(groups) && len(digits) < longest; last++ {
			if digits += number[groups[last][0]:groups[last][1]]; len(digits) >= longKey && secret(digits) {
				found, end = digits, last
			}
		}
		if found != "" {
			masked.WriteString(number[done:groups[first][0]] + event.Mask(found))
			done, first = groups[end][1], end
		}
	}
	return masked.String() + number[done:]
}

// isCardNumber checks the length and Luhn's check digit.
func isCardNumber(digits string) bool {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = 2*digit%10 + 2*digit/10
		}
		sum += digit
	}
	return 13 <= len(digits) && len(digits) <= 19 && sum%10 == 0
}
