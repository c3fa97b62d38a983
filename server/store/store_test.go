package store

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestEntriesSurviveReopening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	db := open(t, path)
	table := TableOf[int](db, "numbers")
	if _, found, err := table.Get("one"); found || err != nil {
		t.Fatalf("Get from a new table = %v, %v", found, err)
	}
	for _, err := range []error{table.Put("one", 1), table.Put("two", 2), table.Delete("one"), db.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	got, err := TableOf[int](open(t, path), "numbers").All()
	if err != nil || !maps.Equal(got, map[string]int{"two": 2}) {
		t.Fatalf("All = %v, %v", got, err)
	}
}

// filled makes a store of many pages, and returns its bytes.
func filled(t *testing.T, path string) []byte {
	db := open(t, path)
	for i := range 20 {
		if err := TableOf[string](db, "texts").Put(fmt.Sprint(i), strings.Repeat("x", 20_000)); err != nil {
			t.Fatal(err)
		}
	}
	db.Close()
	data, _ := os.ReadFile(path)
	return data
}

func TestUnusableFileIsRefusedUntouched(t *testing.T) {
	for fault, spoil := range map[string]func(path string) error{
		"newer": func(path string) error {
			db := open(t, path)
			defer db.Close()
			return TableOf[int](db, metaTable).Put(formatKey, Format+1)
		},
		"junk": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 9000), 0o600) },
		"cut short": func(path string) error {
			return os.Truncate(path, int64(len(filled(t, path))/8))
		},
		"blank past its header": func(path string) error {
			data := filled(t, path)
			clear(data[2*os.Getpagesize():])
			return os.WriteFile(path, data, 0o600)
		},
	} {
		path := filepath.Join(t.TempDir(), "state.db")
		if err := spoil(path); err != nil {
			t.Fatal(err)
		}
		cause := "damaged"
		if fault == "newer" {
			cause = "newer Mullion"
		}
		before, _ := os.ReadFile(path)
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Open = %v, want an error about %q", err, cause)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", fault)
		}
	}
}
