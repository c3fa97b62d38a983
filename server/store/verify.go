package store

import (
	"fmt"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"
)

// openSound opens a file for writing once it has read all of it. bbolt checks only the header, and
// meets other damage with a panic or a memory fault, in a goroutine where nobody can recover.
func openSound(path string) (file *bolt.DB, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("part of it cannot be read (%v)", cause)
		}
	}()
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if err := readThrough(path, info.Size()); err != nil {
			return nil, err
		}
	}
	return bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, NoFreelistSync: true})
}

func readThrough(path string, size int64) error {
	file, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, ReadOnly: true})
	if err != nil {
		return err
	}
	defer file.Close()
	return file.View(func(tx *bolt.Tx) error {
		if tx.Size() > size {
			return fmt.Errorf("it has %d bytes of %d", size, tx.Size())
		}
		return tx.ForEach(func(_ []byte, table *bolt.Bucket) error {
			return table.ForEach(func(_, _ []byte) error { return nil })
		})
	})
}
