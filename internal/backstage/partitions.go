package backstage

import "errors"

// Partitions carries an engine's requests to the Workers that hold its windows, one for each part of the keys.
// Only a Worker can read a request, and only the engine an answer.
type Partitions interface {
	Count() int
	// Call gives each partition its request, unless that is nil, and returns their answers, which the engine keeps.
	Call(requests [][]byte) (answers [][]byte, err error)
}

// ErrCutOff is what an error of Partitions wraps. It is no fault of the network's: another engine can go on from a snapshot.
var ErrCutOff = errors.New("cut off from the network's partitions")

// Share says which of so many partitions a Worker is.
type Share struct{ Index, Of int }

// Worker is one partition. It is a function of its requests, so another can be brought
// to where it stands by a Load and the requests since. It is not safe for concurrent use.
type Worker interface {
	// Answer fails if this process cannot serve the request. A fault that any process would meet is part of the answer.
	Answer(request []byte) ([]byte, error)
	// Save returns the partition's part of the state. It must directly follow the Snapshot of the engine that makes the requests.
	Save() []byte
	// Load takes what Save gave, or a whole snapshot. The requests must go on from that Save, or from a Restore.
	Load(part []byte)
}
