package server

func (d *Daemon) serveKnowledge() error { return nil }
