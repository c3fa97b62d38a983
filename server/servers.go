package server

type serverState struct{}

func (d *Daemon) serveServers() error { return nil }

func (d *Daemon) serversChanged()           {}
func (d *Daemon) serverCrashed(_, _ string) {}
func (d *Daemon) callRecorded()             {}
