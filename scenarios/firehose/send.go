package firehose

import (
	"context"
	"io"
	"time"
)

// Stream gives up to so many further packets, which are good until the next call. None is the end.
type Stream func(most int) [][]byte

// Packets returns the stream of the generator's next so many packets.
func (g *Generator) Packets(count int64) Stream {
	var packets [][]byte
	return func(most int) [][]byte {
		most = int(min(int64(most), count))
		count -= int64(most)
		packets = append(packets, make([][]byte, max(0, most-len(packets)))...)
		for i := range most {
			packets[i] = g.Append(packets[i][:0])
		}
		return packets[:most]
	}
}

// Sink takes packets.
type Sink func(packets [][]byte) error

// Text is the sink that writes packets end to end.
func Text(out io.Writer) Sink {
	var text []byte
	return func(packets [][]byte) error {
		text = text[:0]
		for _, packet := range packets {
			text = append(text, packet...)
		}
		_, err := out.Write(text)
		return err
	}
}

// maxBurst is the most packets that go at once.
const maxBurst = 64

// Send passes a stream on until it ends or ctx is done, at so many packets a second or, for 0,
// at full speed. It sleeps whenever it is ahead, and catches up when it is behind.
func Send(ctx context.Context, stream Stream, to Sink, rate float64) (sent int64, err error) {
	burst, started := maxBurst, time.Now()
	if rate > 0 {
		burst = int(min(1+rate/1000, maxBurst))
	}
	for ctx.Err() == nil {
		packets := stream(burst)
		if len(packets) == 0 {
			break
		}
		if rate > 0 && !sleep(ctx, time.Until(started.Add(time.Duration(float64(sent)/rate*float64(time.Second))))) {
			break
		}
		if err := to(packets); err != nil {
			return sent, err
		}
		sent += int64(len(packets))
	}
	return sent, nil
}

// SendStop repeats the stop packet 100 times a second, since a busy receiver may lose it,
// until ctx is done or enough says so.
func (s Settings) SendStop(ctx context.Context, to Sink, enough func() bool) error {
	for {
		if err := to([][]byte{s.Stop()}); err != nil || !sleep(ctx, 10*time.Millisecond) || enough() {
			return err
		}
	}
}

// sleep reports whether it was left to finish.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
