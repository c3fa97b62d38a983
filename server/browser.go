package server

func (d *Daemon) serveBrowser() error { return nil }
