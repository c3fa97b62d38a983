package secrets

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type fakeKeyring struct {
	items  map[string]string
	locked bool
	asked  int
}

func (k *fakeKeyring) Get(account string) (string, error) {
	if k.asked++; k.locked {
		return "", errors.New("locked")
	}
	return k.items[account], nil
}

func (k *fakeKeyring) Set(account, key string) error {
	if k.asked++; k.locked {
		return errors.New("locked")
	}
	k.items[account] = key
	return nil
}

func put(t *testing.T, s *Store, key, value string) {
	t.Helper()
	if err := s.Put(key, value); err != nil {
		t.Fatal(err)
	}
}

func TestTheFileIsEncryptedOnceThereIsAKeyring(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	keyring := &fakeKeyring{items: map[string]string{}, locked: true}
	for _, encrypted := range []bool{false, true} {
		keyring.locked = !encrypted
		store := Open(path, keyring)
		put(t, store, "first", "hunter2hunter2")
		put(t, store, "encrypted", map[bool]string{false: "no", true: "yes"}[encrypted])

		data, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		if strings.Contains(string(data), "hunter2") == encrypted || info.Mode().Perm() != 0o600 {
			t.Errorf("encrypted %v: mode %v, %s", encrypted, info.Mode(), data)
		}
		if got, _ := Open(path, keyring).Get("first"); got != "hunter2hunter2" {
			t.Errorf("encrypted %v: read %q", encrypted, got)
		}
	}
}

func TestALockedKeyringLosesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	keyring := &fakeKeyring{items: map[string]string{}}
	put(t, Open(path, keyring), "a", "value")

	keyring.locked, keyring.asked = true, 0
	store := Open(path, keyring)
	if err := store.Put("b", "other"); err == nil || !strings.Contains(err.Error(), "unlock") {
		t.Errorf("Put = %v", err)
	}
	if _, found := store.Get("a"); found || keyring.asked != 1 {
		t.Errorf("found %v after %d prompts", found, keyring.asked)
	}
	keyring.locked = false
	store.Retry()
	if got, _ := store.Get("a"); got != "value" {
		t.Errorf("after unlocking: %q", got)
	}
}

func TestADamagedFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	const damaged = `{"values": {"a": hunter2`
	if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Open(path, nil).Put("b", "value")
	if after, _ := os.ReadFile(path); err == nil || strings.Contains(err.Error(), "hunter2") || string(after) != damaged {
		t.Errorf("Put = %v, and the file holds %s", err, after)
	}
}

func TestRedactionFindsEscapedSecrets(t *testing.T) {
	store := Open(filepath.Join(t.TempDir(), "secrets.json"), nil)
	put(t, store, "quoted", `pa"ss word`)
	put(t, store, "setting", "true")
	store.Conceal("prefix-1", "prefix-1-longer", "-----BEGIN-----\nMIIEvQIBADANBgkqhkiG9w0\n")
	got := store.Redact(`pa"ss word pa\"ss word pa\\\"ss word pa%22ss+word prefix-1-longer MIIEvQIBADANBgkqhkiG9w0 true`)
	if want := strings.Repeat(Redacted+" ", 6) + "true"; got != want {
		t.Errorf("got %s", got)
	}
}
