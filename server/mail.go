package server

func (d *Daemon) serveMail() error { return nil }
