package expression

// Entry is what an editor shows of a function. Doc is Markdown.
type Entry struct {
	Name      string `json:"name"`
	Alias     string `json:"alias,omitempty"`
	Group     string `json:"group"`
	Signature string `json:"signature"`
	Doc       string `json:"doc"`
	Example   string `json:"example"`
	Gives     string `json:"gives"`
}

// Catalogue lists the functions in the manual's order.
func Catalogue() (entries []Entry) {
	functions() // reads the names out of the signatures
	for _, chapter := range chapters {
		for _, f := range chapter.functions {
			entries = append(entries, Entry{f.name, f.alias, chapter.title, f.signature, f.doc, f.example, f.gives})
		}
	}
	return entries
}
