// Package store keeps what must outlive the daemon. A write is on disk when it returns.
package store

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	bolt "go.etcd.io/bbolt"
)

// Format numbers the layout of the tables. Raising it takes a migration in Open.
const Format = 1

const (
	metaTable = "meta"
	formatKey = "format"
)

// DB is one file of named tables.
type DB struct{ bolt *bolt.DB }

// Open opens or creates the file. One that it cannot use is left as it is.
func Open(path string) (*DB, error) {
	file, err := openSound(path)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w; if the file is damaged, move it away to start afresh", path, err)
	}
	db := &DB{file}
	meta := TableOf[int](db, metaTable)
	format, found, err := meta.Get(formatKey)
	switch {
	case err != nil:
	case !found:
		err = meta.Put(formatKey, Format)
	case format > Format:
		err = fmt.Errorf("%s has format %d, from a newer Mullion; this one reads format %d, so update it", path, format, Format)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return db, nil
}

// Close waits for the writes under way.
func (db *DB) Close() error { return db.bolt.Close() }

// A Table holds values of one type, as JSON.
type Table[T any] struct {
	db   *DB
	name []byte
}

// TableOf names a table, which exists from its first Put.
func TableOf[T any](db *DB, name string) Table[T] { return Table[T]{db, []byte(name)} }

// Get also reports whether the key exists.
func (t Table[T]) Get(key string) (value T, found bool, err error) {
	err = t.read(func(bucket *bolt.Bucket) error {
		data := bucket.Get([]byte(key))
		if found = data != nil; !found {
			return nil
		}
		return json.Unmarshal(data, &value)
	})
	return value, found, err
}

// All returns every entry.
func (t Table[T]) All() (map[string]T, error) {
	all := map[string]T{}
	return all, t.read(func(bucket *bolt.Bucket) error {
		return bucket.ForEach(func(key, data []byte) error {
			var value T
			if err := json.Unmarshal(data, &value); err != nil {
				return fmt.Errorf("entry %s: %w", strconv.Quote(string(key)), err)
			}
			all[string(key)] = value
			return nil
		})
	})
}

// Put adds or replaces an entry.
func (t Table[T]) Put(key string, value T) error {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return t.write(func(bucket *bolt.Bucket) error { return bucket.Put([]byte(key), data) })
}

// Delete removes an entry, if there is one.
func (t Table[T]) Delete(key string) error {
	return t.write(func(bucket *bolt.Bucket) error { return bucket.Delete([]byte(key)) })
}

func (t Table[T]) read(visit func(*bolt.Bucket) error) error {
	return t.explain("reading", t.db.bolt.View(func(tx *bolt.Tx) error {
		if bucket := tx.Bucket(t.name); bucket != nil {
			return visit(bucket)
		}
		return nil
	}))
}

func (t Table[T]) write(change func(*bolt.Bucket) error) error {
	return t.explain("saving", t.db.bolt.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(t.name)
		if err != nil {
			return err
		}
		return change(bucket)
	}))
}

func (t Table[T]) explain(doing string, err error) error {
	if err != nil {
		return fmt.Errorf("%s %s in %s: %w", doing, t.name, t.db.bolt.Path(), err)
	}
	return nil
}
