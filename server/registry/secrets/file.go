package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
	"github.com/zalando/go-keyring"
)

// A Keyring holds the key that encrypts the file.
type Keyring interface {
	Get(account string) (string, error)
	Set(account, key string) error
}

// SystemKeyring is the macOS keychain, or the Secret Service on Linux.
type SystemKeyring struct{}

const service = "Mullion"

// Get fails when there is no keyring, when it is locked and when it lacks the account.
func (SystemKeyring) Get(account string) (string, error) { return keyring.Get(service, account) }

// Set fails when there is no keyring, as on most servers and in containers.
func (SystemKeyring) Set(account, key string) error { return keyring.Set(service, account, key) }

// contents is the file's format. It has either Values, or Account and Sealed.
type contents struct {
	Values  map[string]string `json:"values,omitzero"`
	Account string            `json:"account,omitzero"` // the keyring item; random, so that no other file's key is overwritten
	Sealed  []byte            `json:"sealed,omitzero"`  // Values under AES-256-GCM
}

type file struct {
	path    string
	keyring Keyring
	exists  bool
	account string
	key     cipher.AEAD // nil while the file is not encrypted
}

func (f *file) read() (map[string]string, error) {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err != nil {
		return nil, err
	}
	f.exists = true
	var stored contents
	// The parser's own error may quote a secret.
	damaged := fmt.Errorf("%s is damaged; restore it, or delete it and enter your keys again", f.path)
	if json.Unmarshal(data, &stored) != nil || stored.Values == nil && stored.Sealed == nil {
		return nil, damaged
	}
	if stored.Sealed == nil {
		return stored.Values, nil
	}
	key, err := f.fetchKey(stored.Account)
	if err != nil {
		return nil, fmt.Errorf("the key to %s is in the system keyring, which did not give it (%w); unlock the keyring and restart the server", f.path, err)
	}
	plain, err := key.Open(nil, nil, stored.Sealed, nil)
	if err != nil || json.Unmarshal(plain, &stored.Values) != nil {
		return nil, damaged
	}
	f.account, f.key = stored.Account, key
	return stored.Values, nil
}

func (f *file) write(values map[string]string) error {
	if f.key == nil && f.keyring != nil {
		f.makeKey()
	}
	stored := contents{Values: values}
	if f.key != nil {
		plain, err := json.Marshal(values)
		if err != nil {
			return fmt.Errorf("saving a secret: %w", err)
		}
		stored = contents{Account: f.account, Sealed: f.key.Seal(nil, nil, plain, nil)}
	}
	data, err := json.Marshal(stored)
	if err == nil {
		err = renameio.WriteFile(f.path, data, 0o600, renameio.WithTempDir(filepath.Dir(f.path)), renameio.WithStaticPermissions(0o600))
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", f.path, err)
	}
	f.exists = true
	return nil
}

// makeKey trusts the keyring only with a key that it gives back, and asks a missing one only once.
func (f *file) makeKey() {
	secret := make([]byte, 32)
	rand.Read(secret)
	account := "secrets-" + rand.Text()
	if f.keyring.Set(account, hex.EncodeToString(secret)) == nil {
		if key, err := f.fetchKey(account); err == nil {
			f.account, f.key = account, key
			return
		}
	}
	f.keyring = nil
}

func (f *file) fetchKey(account string) (cipher.AEAD, error) {
	if f.keyring == nil {
		return nil, errors.New("there is none")
	}
	text, err := f.keyring.Get(account)
	if err != nil {
		return nil, err
	}
	secret, err := hex.DecodeString(text)
	if err != nil {
		return nil, errors.New("its item is not a key")
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
