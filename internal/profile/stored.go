package profile

import (
	"encoding/json"
	"fmt"
)

const format = 1

type stored struct {
	Format int           `json:"format"`
	Curves []storedCurve `json:"curves"`
}

type storedCurve struct {
	Setting        string `json:"setting"`
	Implementation string `json:"implementation"`
	Points         curve  `json:"points"`
}

// Bytes returns the book as JSON.
func (b *Book) Bytes() []byte {
	all := stored{Format: format}
	for _, k := range b.keys() {
		all.Curves = append(all.Curves, storedCurve{k.setting, k.implementation, b.curves[k]})
	}
	text, _ := json.Marshal(all) // Its numbers are finite.
	return text
}

// Merge takes in what Bytes returned. Of two points for the same size, the later stays.
func (b *Book) Merge(text []byte) error {
	var all stored
	if err := json.Unmarshal(text, &all); err != nil {
		return fmt.Errorf("the stored profiles are damaged: %w", err)
	}
	if all.Format != format {
		return fmt.Errorf("the stored profiles have format %d, and this Portent reads %d", all.Format, format)
	}
	for _, c := range all.Curves {
		k := key{c.Setting, c.Implementation}
		for _, p := range c.Points {
			if i, found := b.curves[k].find(p); !found || b.curves[k][i].Seen < p.Seen {
				b.put(k, p)
			}
		}
	}
	return nil
}
