// Package tablefile reads and writes the rows of a table as CSV and JSON.
package tablefile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/table"
)

// The formats. JSON is an array of rows, or one row after another.
const (
	CSV  = "csv"
	JSON = "json"
)

// Mask stands for a sensitive value.
const Mask = "********"

const (
	// maxFile is in bytes, after unpacking.
	maxFile   = 256 << 20
	maxFaults = 1000
	// mostSerialDays is beyond any date of our time, as a spreadsheet counts it.
	mostSerialDays = 100_000
)

// Result is a change that was read, with what its author should know.
type Result struct {
	*table.Change
	Warnings []string
}

// Fault is what is wrong with one line.
type Fault struct {
	Line   int
	Reason string
}

// FaultyError refuses rows.
type FaultyError struct {
	// File is empty unless the rows came from Open.
	File string
	// Faults has the first thousand of Count.
	Faults []Fault
	Count  int
}

// Error has a line for each fault.
func (e *FaultyError) Error() string {
	lead := "line "
	if e.File != "" {
		lead = e.File + ":"
	}
	var lines []string
	for _, f := range e.Faults {
		lines = append(lines, fmt.Sprintf("%s%d: %s", lead, f.Line, f.Reason))
	}
	if more := e.Count - len(e.Faults); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more faults", more))
	}
	return strings.Join(lines, "\n")
}

// reader gathers one change.
type reader struct {
	*table.Table
	result      Result
	faulty      FaultyError
	decoder     *codec.Decoder
	bytes       int
	doubtedDate bool
}

func newReader(t *table.Table) *reader {
	return &reader{Table: t, result: Result{Change: t.NewChange()}, decoder: t.NewDecoder(false)}
}

// Open reads a file as Read does, and unpacks one whose name ends in .gz. Its messages name the file.
func Open(t *table.Table, path string) (Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	result, err := readFile(t, file)
	if faulty, ok := errors.AsType[*FaultyError](err); ok {
		faulty.File = path
	} else if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	for i, warning := range result.Warnings {
		result.Warnings[i] = path + ": " + warning
	}
	return result, err
}

func readFile(t *table.Table, file *os.File) (_ Result, err error) {
	var in io.Reader = file
	if strings.EqualFold(filepath.Ext(file.Name()), ".gz") {
		if in, err = gzip.NewReader(file); err != nil {
			return Result{}, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(in, maxFile+1))
	if err != nil {
		return Result{}, err
	}
	if len(text) > maxFile {
		return Result{}, fmt.Errorf("it is larger than the limit of %d MiB", maxFile>>20)
	}
	if strings.EqualFold(filepath.Ext(file.Name()), ".json") {
		return Read(t, text, JSON)
	}
	return Read(t, text, "")
}

var opensJSON = regexp.MustCompile(`^\s*(\{\s*"|\[\s*([]{"\d-]|$))`)

// Read returns the change that replaces a table's rows with those in text. Without a
// format, the text shows it. The error is a *FaultyError if it concerns some of the lines.
func Read(t *table.Table, text []byte, format string) (Result, error) {
	text, err := plain(text)
	if err != nil {
		return Result{}, err
	}
	r := newReader(t)
	r.result.Replace = true
	if format == JSON || format == "" && opensJSON.Match(text) {
		err = r.readJSON(text)
	} else {
		err = r.readCSV(text)
	}
	return r.finish(err)
}

// errEmpty keeps a download that failed from emptying a table.
var errEmpty = errors.New("it is empty; for a table without rows, give [] or a header alone")

// plain returns text as UTF-8 without a byte order mark.
func plain(text []byte) ([]byte, error) {
	if err := source.RefuseBinary(text); err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errEmpty
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
	}
	return text, nil
}

func (r *reader) finish(err error) (Result, error) {
	if err == nil && r.faulty.Count > 0 {
		err = &r.faulty
	}
	if err != nil {
		return Result{}, err
	}
	return r.result, nil
}

// dateFormatHint is advice for events: a table's file takes no date format.
var dateFormatHint = regexp.MustCompile(`[,;]? or give a date format$`)

func (r *reader) fault(line int, err error) {
	if r.faulty.Count++; len(r.faulty.Faults) < maxFaults {
		r.faulty.Faults = append(r.faulty.Faults, Fault{line, dateFormatHint.ReplaceAllString(err.Error(), "")})
	}
}

func (r *reader) warnf(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

// put takes a row, or notes why there is none. Its own error ends the reading.
func (r *reader) put(line int, row table.Row, fault error) error {
	if fault == nil {
		fault = r.Complete(row)
	}
	if fault != nil {
		r.fault(line, fault)
		return nil
	}
	r.result.Put, r.bytes = append(r.result.Put, row), r.bytes+table.Size(row)
	if len(r.result.Put) > table.MaxRows || r.bytes > table.MaxBytes {
		return table.ErrTooLarge
	}
	return nil
}

// value reads a cell, as JSON or as a field of CSV. It borrows nothing.
func (r *reader) value(column *event.Attribute, text, format string) (v event.Value, err error) {
	if column.Sensitive && strings.Trim(text, `"`) == Mask {
		return v, fmt.Errorf("%s holds the mask of an export, and not a value", column.Name)
	}
	if format == JSON {
		v, err = r.decoder.Value(column, []byte(text))
	} else {
		v, err = r.decoder.Cell(column, text)
	}
	if err == nil && v.Is(event.Date) && 0 < v.Int() && v.Int() < mostSerialDays && !r.doubtedDate {
		r.doubtedDate = true
		r.warnf("%s has a small number, which is read as milliseconds since 1970; if it counts a spreadsheet's days, save it as 2026-03-01", column.Name)
	}
	return v.Clone(), err
}
