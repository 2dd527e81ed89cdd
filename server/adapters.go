package server

import "github.com/portent-cep/portent/server/internal/bridge"

func (s *service) newBridge() (*bridge.Bridge, error) {
	return bridge.New(bridge.Config{Enabled: s.Adapters, Folders: s.AllowFolders, Hosts: s.AllowHosts, DataFolder: s.Data, Log: s.Log})
}
