package client

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// Record is one that was committed. Its Value is nil for null.
type Record struct {
	Offset, Timestamp int64
	Value             []byte
}

// NewFetch returns a request for committed records. Portent fetches for itself, since
// sarama's consumer does not tell an empty partition from one that it has yet to hear from.
func NewFetch(wait time.Duration, maxBytes int32) *sarama.FetchRequest {
	return &sarama.FetchRequest{
		Version: 12, MinBytes: 1, MaxBytes: maxBytes, MaxWaitTime: int32(wait.Milliseconds()), Isolation: sarama.ReadCommitted, SessionEpoch: -1,
	}
}

// Committed appends a block's records from an offset on, without transactions' markers and aborted records. Next is the offset to fetch next.
func Committed(records []Record, block *sarama.FetchResponseBlock, from int64) (_ []Record, next int64, err error) {
	pending := slices.SortedFunc(slices.Values(block.AbortedTransactions), func(a, b *sarama.AbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborted, next := map[int64]bool{}, from
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil {
			return records, next, errors.New("it has records in the format of Kafka before 0.11")
		}
		if batch.PartialTrailingRecord {
			return records, next, nil
		}
		for ; len(pending) > 0 && pending[0].FirstOffset <= batch.LastOffset(); pending = pending[1:] {
			aborted[pending[0].ProducerID] = true
		}
		if batch.Control {
			// A marker's key is a version and a type, of two bytes each.
			if key := batch.Records[0].Key; len(key) >= 4 && sarama.ControlRecordType(key[3]) == sarama.ControlRecordAbort {
				delete(aborted, batch.ProducerID)
			}
		} else if !batch.IsTransactional || !aborted[batch.ProducerID] {
			records = appendBatch(records, batch, from)
		}
		next = max(next, batch.LastOffset()+1)
	}
	if len(block.RecordsSet) == 0 && !block.Partial {
		next = max(next, afterEmptyBatches(block))
	}
	return records, next, nil
}

func appendBatch(records []Record, batch *sarama.RecordBatch, from int64) []Record {
	for _, r := range batch.Records {
		at := batch.FirstTimestamp.Add(r.TimestampDelta)
		if batch.LogAppendTime {
			at = batch.MaxTimestamp
		}
		if offset := batch.FirstOffset + r.OffsetDelta; offset >= from {
			records = append(records, Record{offset, at.UnixMilli(), r.Value})
		}
	}
	return records
}

// afterEmptyBatches gets past those that compaction has emptied. Sarama drops them, and does not export where they end.
func afterEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	if end := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset"); end.IsValid() && !end.IsNil() {
		return end.Elem().Int()
	}
	return 0
}
