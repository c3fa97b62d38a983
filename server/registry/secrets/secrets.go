// Package secrets keeps keys and tokens in one 0600 file, encrypted under a key
// in the system keyring where there is one, and takes them out of any text.
package secrets

import (
	"maps"
	"strings"
	"sync"

	"mullion/server/registry/entry"
)

// A Store is the secrets file. It is read at first use, so that a user
// who has no secrets is never asked to unlock a keyring.
type Store struct {
	all, keys redactor

	mu      sync.Mutex
	file    file
	values  map[string]string // nil until the file has been read
	failure error             // kept until Retry, because every attempt may raise a keyring prompt
}

// Open returns the store at path. With a nil keyring it is never encrypted.
func Open(path string, keyring Keyring) *Store {
	return &Store{file: file{path: path, keyring: keyring}}
}

// Path is the file's.
func (s *Store) Path() string { return s.file.path }

// Get finds nothing when the file cannot be read; Group and Put say why.
func (s *Store) Get(key string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.load() != nil {
		return "", false
	}
	value, ok := s.values[key]
	return value, ok
}

// Put adds or replaces a secret.
func (s *Store) Put(key, value string) error {
	return s.update(func(values map[string]string) { values[key] = value })
}

// Delete removes a secret, if there is one.
func (s *Store) Delete(key string) error {
	return s.update(func(values map[string]string) { delete(values, key) })
}

// Group returns the secrets whose keys start with prefix, by the rest of their keys.
func (s *Store) Group(prefix string) (map[string]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	group := map[string]string{}
	err := s.load()
	for key, value := range s.values {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			group[rest] = value
		}
	}
	return group, err
}

// SetGroup replaces all the secrets whose keys start with prefix, in one write.
func (s *Store) SetGroup(prefix string, group map[string]string) error {
	return s.update(func(values map[string]string) {
		maps.DeleteFunc(values, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
		for rest, value := range group {
			values[prefix+rest] = value
		}
	})
}

// Retry makes the next use read the file again, and reports whether the last attempt had failed.
func (s *Store) Retry() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	failed := s.failure != nil
	s.failure = nil
	return failed
}

// Protection reports whether there is a file, whether it is encrypted, and why it cannot be read.
func (s *Store) Protection() (exists, encrypted bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.load()
	return s.file.exists, s.file.key != nil, err
}

func (s *Store) load() error {
	if s.values == nil && s.failure == nil {
		s.values, s.failure = s.file.read()
		s.concealAll()
	}
	return s.failure
}

func (s *Store) update(change func(map[string]string)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return err
	}
	values := maps.Clone(s.values)
	change(values)
	if maps.Equal(values, s.values) {
		return nil
	}
	if err := s.file.write(values); err != nil {
		return err
	}
	s.values = values
	s.concealAll()
	return nil
}

func (s *Store) concealAll() {
	for key, value := range s.values {
		if s.Suspect(value); entry.IsSecretName(key) {
			s.Conceal(value)
		}
	}
}
