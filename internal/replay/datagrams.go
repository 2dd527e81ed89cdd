package replay

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/udp"
)

// datagramInput names datagrams in messages, which count their lines as if they were one file.
const datagramInput = "udp"

// Datagrams is what became of those that were sent to a run.
type Datagrams struct {
	Read int64
	udp.Losses
}

// readDatagrams goes on until the socket ends, or each generator of a FireHose stream has stopped.
func (r *inputReader) readDatagrams(socket *udp.Reader) error {
	watcher := &stopWatcher{options: r.options, stopped: map[int]bool{}}
	socket.Keep = watcher.keep
	r.report.console.print(fmt.Sprintf("listening for datagrams at %s\n", socket.Addr()))
	ahead := newReadAhead(socket)
	defer ahead.stop()
	err := r.readStream(datagramInput, ahead)
	r.report.Datagrams = &Datagrams{watcher.read.Load(), socket.Losses()}
	return err
}

// stopWatcher runs on the goroutine that reads ahead, hence the atomic.
type stopWatcher struct {
	options  source.Options
	fireHose bool
	stopped  map[int]bool
	read     atomic.Int64
}

func (w *stopWatcher) keep(datagram []byte) (keep, end bool) {
	if w.read.Load() == 0 && !w.fireHose {
		w.fireHose = w.options.MayBeFireHose(datagram)
	}
	if w.fireHose && len(datagram) < source.ShortestPacket {
		// A short datagram that names no generator stands for the first, as in the official analytics.
		generator, named := source.StopPacket(datagram, source.MaxGenerators)
		if !named || w.options.Senders() == 1 {
			generator = 0
		}
		if generator < w.options.Senders() {
			w.stopped[generator] = true
		}
		return false, len(w.stopped) == w.options.Senders()
	}
	if len(bytes.TrimSpace(datagram)) == 0 {
		return false, false
	}
	w.read.Add(1)
	return true, false
}

// losses has a line on the packets, and another if the socket dropped some.
func (s *Summary) losses() (lines []string) {
	count, noun, d := s.Packets, "packet", s.Datagrams
	if d != nil && count.Read == 0 {
		count.Read, noun = d.Read, "datagram"
	}
	if d != nil {
		// Numbers show no gap where the last packets were dropped.
		count.Lost = max(count.Lost, d.Dropped)
	} else if count.Read == 0 {
		return nil
	}
	if d != nil && d.Buffer == 0 && s.Packets.Read == 0 {
		return []string{plural(count.Read, noun) + " read"}
	}
	lines = append(lines, fmt.Sprintf("%s read, %d lost", plural(count.Read, noun), count.Lost))
	if d != nil && d.Dropped > 0 {
		lines = append(lines, fmt.Sprintf("the socket's buffer of %s was too full for %s", humanize.IBytes(uint64(d.Buffer)), plural(d.Dropped, "datagram")))
		if d.Buffer < udp.WantedBuffer {
			lines[1] += fmt.Sprintf("; net.core.rmem_max keeps it under %s", humanize.IBytes(udp.WantedBuffer))
		}
	}
	return lines
}
