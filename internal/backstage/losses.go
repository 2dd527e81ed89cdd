package backstage

// Losses is the state of an engine's shedding. Its owner keeps it beside the engine's snapshot, as JSON.
type Losses struct {
	// Flows go by the names of the dials.
	Flows map[string]Flow `json:"flows,omitempty"`
	// Last has, by those names, the time of each one's last loss since the rules or their settings changed.
	Last map[string]int64 `json:"last,omitempty"`
	// Doubts has, by a rule's name, the time up to which the losses before then touch its results.
	Doubts map[string]int64 `json:"doubts,omitempty"`
}

// Flow counts the events that came to a place while it was shedding.
type Flow struct {
	Seen int64 `json:"seen"`
	Shed int64 `json:"shed"`
	// Owed is how many hundredths of an event the place has yet to shed.
	Owed int64 `json:"owed,omitempty"`
}
