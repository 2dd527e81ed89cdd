package event

// Mask hides the text of a sensitive value. A long one keeps its last four characters, as a card's number does on a receipt.
func Mask(text string) string {
	const stars, kept, long = "****", 4, 12
	if runes := []rune(text); len(runes) >= long {
		return stars + string(runes[len(runes)-kept:])
	}
	return stars
}

// Masked returns what to show in place of a sensitive value: text, or an array of it. Null stays null.
func (v Value) Masked() Value {
	switch v.Kind() {
	case Absent, Null:
		return v
	case String, Int:
		return StringValue(Mask(v.String()))
	case Array:
		elements := make([]Value, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = element.Masked()
		}
		return ArrayValue(elements)
	}
	return StringValue(Mask(""))
}
