//go:build unix

package main

// workload is one set of rules, which every engine has in its own language.
type workload struct {
	name, title string
	// network is a path from the repository's root.
	network string
	peers   []peer
}

// peer is another engine's way to do a workload.
type peer struct {
	// engine is the name that java/peers/Peer.java knows.
	engine, title string
	// tightHeap is in MB. Half of it is too little for the default stream.
	tightHeap int
	// Portent is to be this many times as fast from JSON Lines, and this many times as small.
	faster, smaller float64
}

var workloads = []workload{
	{"filter", "The filter", "scenarios/peers/networks/filter.json", []peer{
		{"flink", "Flink", 32, 3, 5},
		{"esper", "Esper", 20, 2, 0},
	}},
	{"aggregate", "The aggregate", "scenarios/peers/networks/aggregate.json", []peer{
		{"flink", "Flink", 64, 3, 5},
		{"esper", "Esper", 128, 2, 0},
	}},
	{"sequence", "The sequence", "scenarios/peers/networks/sequence.json", []peer{
		{"flink-cep", "Flink CEP", 128, 10, 5},
		{"flink", "Flink, coded by hand", 64, 0, 0},
		{"esper", "Esper", 64, 2, 0},
	}},
	{"fraud", "The fraud rules", "rules/fraud.json", []peer{
		{"flink-cep", "Flink CEP", 384, 10, 5},
		{"flink", "Flink, coded by hand", 128, 0, 0},
		{"esper", "Esper", 128, 2, 0},
	}},
}
