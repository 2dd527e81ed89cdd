//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"runtime"
	"syscall"
	"time"
)

// transaction is the struct that a Go programmer would decode a line into.
type transaction struct {
	Name            string  `json:"Name"`
	OccurrenceTime  int64   `json:"OccurrenceTime"`
	TransactionID   string  `json:"transaction_id"`
	IsCNP           int     `json:"is_cnp"`
	AmountEUR       float64 `json:"amount_eur"`
	CardPAN         string  `json:"card_pan"`
	CardExpDate     int64   `json:"card_exp_date"`
	CardCountry     int     `json:"card_country"`
	AcquirerCountry int     `json:"acquirer_country"`
	TerminalID      string  `json:"terminal_id"`
	CVVValidation   int     `json:"cvv_validation"`
}

// lineFile is a file in memory, already split. It keeps lengths and not slices, so
// that the baseline does not pay for the collector to trace them.
type lineFile struct {
	text    []byte
	lengths []int
}

func loadLines(path string) (*lineFile, error) {
	text, err := os.ReadFile(path)
	f := &lineFile{text: text}
	for line := range bytes.Lines(text) {
		f.lengths = append(f.lengths, len(line))
	}
	return f, err
}

// decodeAll measures encoding/json alone: no reading, and one struct for all lines.
func (f *lineFile) decodeAll() (usage, error) {
	// Neither this measurement nor the next is to share the machine with a collection.
	runtime.GC()
	defer runtime.GC()

	var before, after syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &before); err != nil {
		return usage{}, err
	}
	started := time.Now()
	var t transaction
	rest := f.text
	for _, n := range f.lengths {
		if err := json.Unmarshal(rest[:n], &t); err != nil {
			return usage{}, err
		}
		rest = rest[n:]
	}
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return usage{cpu: cpuTime(&after) - cpuTime(&before), wall: time.Since(started)}, err
}
