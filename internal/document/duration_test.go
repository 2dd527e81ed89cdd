package document_test

import (
	"testing"

	"github.com/portent-cep/portent/internal/document"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"15m": "15m", " 15 min ": "15m", "90s": "1m30s", "1.5h": "1h30m", "1 day 12 hours": "1d12h", "2w": "14d",
		"250ms": "250ms", "1m5ms": "1m5ms", "0.001s": "1ms", "0s": "0s", "1.1s": "1s100ms",
	} {
		if millis, ok := document.ParseDuration(text); !ok || document.FormatDuration(millis) != want {
			t.Errorf("%q gives %d, %t; want %s", text, millis, ok, want)
		}
	}
	for _, text := range []string{"", " ", "15", "m", "1M", "1 month", "1y", "-5s", "0.5ms", "30s 1m", "1m 1m", "1,5h", "999999999999999999w"} {
		if millis, ok := document.ParseDuration(text); ok {
			t.Errorf("%q gives %d", text, millis)
		}
	}
}
