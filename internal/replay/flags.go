package replay

import "strings"

// flagHints has the ends of messages that ask for an option, which the server's users
// give in other ways, and the flags that give it here.
var flagHints = []struct{ end, flags string }{
	{"give the event type or the columns", "--event-type or --columns"},
	{"give the event type", "--event-type"},
	{"no event type was given for such events", "--event-type"},
	{"give the columns", "--columns"},
	{"give a date format", "--date-format"},
	{"as the date format", "--date-format"},
}

// NameFlags adds to a message about input the flags that it asks for.
func NameFlags(message string) string {
	for _, hint := range flagHints {
		if strings.HasSuffix(message, hint.end) {
			return message + " (" + hint.flags + ")"
		}
	}
	return message
}

// explain names no flag for a producer, to which none applies.
func (r *inputReader) explain(message string) string {
	if r.producer != "" {
		return message
	}
	return NameFlags(message)
}
