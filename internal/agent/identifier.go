package agent

// Identifier is an Agent whose matches of one evaluation differ in what they are about. A derived event's id then
// goes by that and not by its ordinal, so it stays the same whichever other matches there are.
type Identifier interface {
	// Identify appends a text for the match that is bound, which no other match of the evaluation has.
	Identify(dst []byte) []byte
}
