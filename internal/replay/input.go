package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/udp"
)

// StandardInput is the name that stands for Streams.In.
const StandardInput = "-"

// CheckInputs finds the inputs that cannot be opened, so that a long run does not
// fail at its last file.
func CheckInputs(inputs []string) error {
	var errs []error
	for i, name := range inputs {
		if name != StandardInput {
			errs = append(errs, checkInput(name))
		} else if slices.Contains(inputs[:i], name) {
			errs = append(errs, errors.New("standard input can be read only once"))
		}
	}
	return errors.Join(errs...)
}

func checkInput(name string) error {
	if err := checkFile(name); err != nil {
		return CannotRead(name, err)
	}
	return nil
}

// CannotRead words the failure to open or read a file.
func CannotRead(name string, err error) error {
	return fmt.Errorf("cannot read %q: %w", name, withoutPath(err))
}

func checkFile(name string) error {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a directory")
	case !info.Mode().IsRegular():
		return nil // Opening and closing a named pipe would cut its writer off.
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return file.Close()
}

// withoutPath suits a message that names the file already.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// inputReader hands the events of each input to the first stage.
type inputReader struct {
	network *model.Network
	options source.Options
	stdin   io.Reader
	socket  *udp.Reader
	next    stage
	report  *report

	// adapters may be nil. producer is the name under which the one in hand is decoded.
	adapters *Adapters
	producer string
}

// readAll goes on past an input that cannot be read. Its error is a stage's.
func (r *inputReader) readAll(inputs []string) error {
	r.report.totalBytes = totalSize(inputs)
	for _, name := range inputs {
		if err := r.read(name); err != nil {
			return err
		}
	}
	if r.socket != nil {
		if err := r.readDatagrams(r.socket); err != nil {
			return err
		}
	}
	for i := 0; r.adapters != nil && i < len(r.adapters.producers); i++ {
		if err := r.produce(r.adapters.producers[i]); err != nil {
			return err
		}
	}
	return r.next.end()
}

// totalSize returns 0 unless every input has a size.
func totalSize(inputs []string) (total int64) {
	for _, name := range inputs {
		info, err := os.Stat(name)
		if name == StandardInput || err != nil || !info.Mode().IsRegular() {
			return 0
		}
		total += info.Size()
	}
	return total
}

func (r *inputReader) read(name string) error {
	if name == StandardInput {
		return r.readStream(name, r.stdin)
	}
	return r.readFile(name)
}

func (r *inputReader) readFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		r.report.unreadable(name, err)
		return nil
	}
	defer file.Close()
	return r.readStream(name, countingReader{file, &r.report.bytesRead})
}

func (r *inputReader) readStream(name string, stream io.Reader) error {
	batches, err := r.decode(name, stream)
	if err != nil {
		r.report.unreadable(name, errors.New(r.explain(withoutPath(err).Error())))
		return nil
	}
	defer batches.Close()
	defer func() { r.report.addCounts(batches.Tally(), batches.Packets()) }()
	for {
		batch, err := batches.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.report.unreadable(name, err)
			}
			return nil
		}
		err = r.pass(name, batch)
		batch.Release()
		if err != nil {
			return err
		}
	}
}

func (r *inputReader) decode(name string, stream io.Reader) (*source.Reader, error) {
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".gz") {
		unpacked, err := gzip.NewReader(stream)
		if err != nil {
			return nil, fmt.Errorf("it does not begin as a gzip file does (%w)", err)
		}
		name, stream = strings.TrimSuffix(name, extension), gzipReader{unpacked}
	}
	return source.NewReader(cmp.Or(r.producer, name), stream, r.network, r.options)
}

// pass cuts the batch at each refusal, so that messages come in the order of the lines.
func (r *inputReader) pass(name string, batch *source.Batch) error {
	for _, warning := range batch.Warnings {
		r.report.warn(place{input: name}, "%s", r.explain(warning))
	}
	r.report.Read += int64(len(batch.Events) + len(batch.Refused))
	rest := span{name, batch.Events, batch.Lines, batch.Times}
	for _, refusal := range batch.Refused {
		n, _ := slices.BinarySearch(rest.lines, refusal.Line)
		var before span
		before, rest = rest.cut(n)
		if err := r.next.take(before); err != nil {
			return err
		}
		r.report.refuse(place{name, refusal.Line}, "%s", r.explain(refusal.Cause))
	}
	r.report.progress()
	return r.next.take(rest)
}

// countingReader is read on the decoder's goroutine, hence the atomic.
type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// gzipReader rewords io.ErrUnexpectedEOF, which users cannot act on and callers of
// io.ReadFull take for the ordinary end.
type gzipReader struct{ io.Reader }

func (r gzipReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip file is cut short")
	}
	return n, err
}
