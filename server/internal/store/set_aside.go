package store

import "context"

// SetAside turns a consumer's message into a refusal. It does nothing if the message is gone, so it can be repeated.
func (n *Network) SetAside(ctx context.Context, m Message, r Refusal) error {
	return n.write(ctx, func(tx *transaction, stored counters) error {
		deleted, err := tx.exec(ctx, `DELETE FROM messages WHERE network = $1 AND key = $2 AND cursor = $3`,
			n.number, key(m.Consumer), m.Cursor)
		if err != nil || deleted == 0 {
			return err
		}
		_, err = tx.exec(ctx, `UPDATE consumers SET waiting = waiting - 1 WHERE network = $1 AND key = $2`, n.number, key(m.Consumer))
		if err != nil {
			return err
		}
		if _, err = tx.exec(ctx, `UPDATE networks SET last_refusal = last_refusal + 1 WHERE network = $1`, n.number); err != nil {
			return err
		}
		return tx.add(ctx, n.refusalRows([]Refusal{r}, stored.lastRefusal))
	})
}
