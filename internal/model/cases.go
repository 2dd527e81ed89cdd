package model

// Cases is epn.cases: how a server gathers detections into cases for analysts. The engine does not read it.
// It holds names and no slots, so that it outlasts a change of the types. An attribute that is left out is "".
type Cases struct {
	// Key is an attribute of the evidence, of each detection and of the verdict. Masked is set if any of them has it sensitive.
	Key    string
	Masked bool
	// Noun is what a key stands for.
	Noun string
	// Keep is how many milliseconds a closed case stays, or 0 for ever.
	Keep       int64
	Evidence   Evidence
	Detections []Detection
	Totals     Totals
	Verdict    Verdict
}

// Evidence names the input events of which a case keeps copies.
type Evidence struct {
	Event, ID, Amount, Currency, Country, Terminal, Expiry string
	// CountryCodes is "ISO" or "Calling".
	CountryCodes string
	Columns      []Column
	// Held is how many of the latest events wait in memory for a detection.
	Held int
}

// Column is a further attribute of the evidence, with words for its values.
type Column struct {
	Name, Title, Otherwise string
	Labels                 map[string]string
}

// Detection is a derived type whose events open or join a case.
type Detection struct {
	Name, Title, IDs, View, Sentence string
	// Quoted lists the attributes that the sentence has.
	Quoted []string
}

// Totals names the derived events that sum up the traffic by country.
type Totals struct{ Event, Country, Count, Amount string }

// Verdict names the input event that an analyst's decision becomes.
type Verdict struct{ Event, Outcome, Case, Analyst, Amount, Patterns, IDs string }

// Detection returns that of a type, or nil.
func (c *Cases) Detection(name string) *Detection {
	for i := range c.Detections {
		if c.Detections[i].Name == name {
			return &c.Detections[i]
		}
	}
	return nil
}
