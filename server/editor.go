package server

func (d *Daemon) serveEditor() error { return nil }
