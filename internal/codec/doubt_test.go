package codec

import (
	"testing"

	"github.com/portent-cep/portent/internal/event"
)

func TestAnExponentThatSuppliesDigitsIsDoubted(t *testing.T) {
	for text, doubted := range map[string]bool{"4.11111E+15": true, "1e3": true, "1.20e2": false, "4000": false, "10.0": false, "0e5": false} {
		d := newTestDecoder()
		if _, err := d.field(&event.Attribute{Name: "n", Kind: event.Int}, text); err != nil || (len(d.Warnings) == 1) != doubted {
			t.Errorf("%s gives the warnings %q and the error %v", text, d.Warnings, err)
		}
	}
}
