package server

func (d *Daemon) serveSetup() error { return nil }
