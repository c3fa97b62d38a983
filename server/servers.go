package server

type serverState struct{}

func (d *Daemon) serveServers() error { return nil }
