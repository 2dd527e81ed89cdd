// Package durability has only tests. They build the real portent, and kill it, fill its disk, damage its
// files, restore its backups and give it the data folders of earlier versions.
//
//	go test ./scenarios/durability -run Kills -v -timeout 1h -args -kills 200 -seed 7
//	go test ./scenarios/durability -run Record -args -record format-2
package durability
