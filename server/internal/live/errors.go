package live

import (
	"errors"
	"fmt"

	"github.com/portent-cep/portent/epn"
)

// The reasons for which a call may be turned down.
var (
	ErrNotFound     = errors.New("there is no such network")
	ErrBadName      = errors.New("a network's name must be 1 to 128 bytes of printable text without a slash")
	ErrTooMany      = fmt.Errorf("a server runs at most %d networks", maxNetworks)
	ErrBadKey       = errors.New("an idempotency key must be at most 255 bytes of UTF-8")
	ErrKeyReused    = errors.New("this idempotency key was used for a different batch")
	ErrArrivalClock = errors.New(`the network runs on the arrival clock, which cannot be moved; set epn.time.clock to "event"`)
	ErrLongJump     = errors.New("the clock cannot move so far at once")
	ErrStopped      = errors.New("the network is stopped")
	// ErrFailed is wrapped with the cause. Saving the rules again starts the network afresh.
	ErrFailed = errors.New("the network has failed")
	// ErrMoving means that a network of the cluster does not run on this server. The call had no effect.
	ErrMoving = errors.New("the network is moving to another server")
	// ErrClosing means that the server is stopping, or the network is being deleted or moved.
	ErrClosing = errors.New("the network is closing")
	// ErrNotWritten is wrapped with the cause, such as a full disk. The call had no effect.
	ErrNotWritten = errors.New("the journal cannot be written")
	// ErrBusy means that the call's context ended while it waited for room. It had no effect.
	ErrBusy = errors.New("the network is too far behind to take more")
	// ErrUndecided means that the call's context ended after the call was queued. It may yet take effect.
	ErrUndecided = errors.New("the network has not answered in time, and may yet apply the request")
	// ErrStoreBehind means that the context ended before the store had all that was acknowledged.
	ErrStoreBehind = errors.New("the store is behind the engine")
	// ErrReplaying means that the context ended while the call waited for its turn to go through the journal.
	ErrReplaying = fmt.Errorf("the server is already replaying %d journals; try again when one is done", maxShadows)
	// ErrNoHistory means that the journal's start is pruned and every snapshot is damaged.
	ErrNoHistory = errors.New("no good snapshot is left from which to replay the journal")
	// ErrCatchingUp refuses a warm save whose patience ended while another was under way.
	ErrCatchingUp = errors.New("another save is still catching its rules up; wait for it, or overrule it with warm=false")
	// ErrRestarted ends a warm save, which would otherwise undo a stop or hide a failure.
	ErrRestarted = errors.New("the network was stopped or failed while the rules were catching up, so nothing was saved; save them again")
	// ErrCursorAhead is the error for a cursor that the network has not given out.
	ErrCursorAhead = errors.New("the cursor is ahead of the network's last derived event")
)

// FaultyError refuses rules. Problems has the warnings too.
type FaultyError struct{ Problems []epn.Problem }

func (e *FaultyError) Error() string { return "the network has errors" }

// ConflictError refuses a change that was based on another version than the current one.
type ConflictError struct{ Base, Current int }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the change is based on version %d, but the network is at version %d", e.Base, e.Current)
}

// CatchUpError refuses a warm save whose rules could not be caught up.
type CatchUpError struct{ Cause string }

func (e *CatchUpError) Error() string {
	return "the rules could not be caught up, so nothing was saved: " + e.Cause + "; warm=false starts them empty"
}
