package store

import (
	"context"
	"time"
)

// Receipt is the answer to a batch that had an Idempotency-Key.
type Receipt struct {
	Key      string
	Received time.Time
	Answer   []byte
}

func (n *Network) receiptRows(receipts []Receipt) batch {
	receipts = lastOfEach(receipts, func(r Receipt) string { return r.Key })
	return batch{
		table:      "receipts",
		columns:    []string{"network", "key", "received", "answer"},
		onConflict: `ON CONFLICT (network, key) DO UPDATE SET received = excluded.received, answer = excluded.answer`,
		count:      len(receipts),
		row: func(values []any, i int) []any {
			r := &receipts[i]
			return append(values, n.number, key(r.Key), r.Received.UnixMilli(), blob(r.Answer))
		},
	}
}

// Receipt finds one by its key. Commit replaces one whose key is taken.
func (n *Network) Receipt(ctx context.Context, name string) (Receipt, error) {
	r := Receipt{Key: name}
	err := n.store.readers.QueryRowContext(ctx, `SELECT received, answer FROM receipts WHERE network = $1 AND key = $2`,
		n.number, key(name)).Scan(millis{&r.Received}, &r.Answer)
	if err != nil {
		return Receipt{}, orNotFound(err)
	}
	return r, nil
}
