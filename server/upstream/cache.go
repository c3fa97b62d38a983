package upstream

import (
	"bytes"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"mullion/server/store"
	"mullion/server/upstream/wire"
)

// maxCached is how many definitions of one name keep their catalog. An entry
// that mentions its checkout has one for each worktree.
const maxCached = 64

// A cache keeps catalogs across daemons, so that listing tools starts nothing.
type cache struct {
	secrets  Secrets
	catalogs store.Table[savedCatalog] // by fingerprint
	names    store.Table[[]string]     // a name's fingerprints, oldest first

	mu sync.Mutex // orders writes
}

// A savedCatalog holds JSON as bytes, which the store leaves as they are.
type savedCatalog struct {
	Instructions string        `json:"instructions"`
	Capabilities []byte        `json:"capabilities"`
	Lists        [kinds][]byte `json:"lists"`
}

func newCache(db *store.DB, secrets Secrets) *cache {
	return &cache{
		secrets:  secrets,
		catalogs: store.TableOf[savedCatalog](db, "server-catalogs"),
		names:    store.TableOf[[]string](db, "server-catalog-names"),
	}
}

// load returns nil for a catalog that is missing or unreadable: the server can say it again.
func (c *cache) load(fingerprint string) *Catalog {
	saved, found, err := c.catalogs.Get(fingerprint)
	if err != nil || !found {
		return nil
	}
	catalog := &Catalog{instructions: saved.Instructions, capabilities: wire.Fields(saved.Capabilities)}
	for kind := range kinds {
		var objects []wire.Object
		for _, element := range wire.Elements(saved.Lists[kind]) {
			objects = append(objects, wire.Fields(element))
		}
		catalog.lists[kind] = newList(kind, objects)
	}
	return catalog
}

// save stores a definition's latest catalog, unless it repeats a secret.
func (c *cache) save(def *definition, latest func() *Catalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	catalog := latest()
	if catalog == nil {
		return
	}
	saved := savedCatalog{Instructions: catalog.instructions, Capabilities: catalog.capabilities.Value()}
	for kind := range kinds {
		items := catalog.List(kind)
		objects := make([]wire.Object, len(items))
		for i, item := range items {
			objects[i] = item.Fields
		}
		saved.Lists[kind] = wire.Array(objects)
	}
	if old, _, err := c.catalogs.Get(def.fingerprint); err == nil && reflect.DeepEqual(old, saved) {
		return
	}
	if text := saved.Instructions + string(bytes.Join(saved.Lists[:], nil)); c.secrets.Redact(text) != text {
		return
	}
	if err := c.put(def, saved); err != nil {
		slog.Warn("cannot cache a server's tool list", "server", def.name, "err", err)
	}
}

func (c *cache) put(def *definition, saved savedCatalog) error {
	fingerprints, _, err := c.names.Get(def.name)
	if err != nil {
		return err
	}
	if !slices.Contains(fingerprints, def.fingerprint) {
		fingerprints = append(fingerprints, def.fingerprint)
		excess := max(len(fingerprints)-maxCached, 0)
		if err := errors.Join(c.delete(fingerprints[:excess]), c.names.Put(def.name, fingerprints[excess:])); err != nil {
			return err
		}
	}
	return c.catalogs.Put(def.fingerprint, saved)
}

// drop removes the catalogs of a name, except those with the given fingerprints.
func (c *cache) drop(name string, except []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	fingerprints, found, err := c.names.Get(name)
	if err != nil || !found {
		return err
	}
	err = c.delete(slices.DeleteFunc(fingerprints, func(f string) bool { return slices.Contains(except, f) }))
	if len(except) == 0 {
		return errors.Join(err, c.names.Delete(name))
	}
	return errors.Join(err, c.names.Put(name, except))
}

func (c *cache) delete(fingerprints []string) (err error) {
	for _, fingerprint := range fingerprints {
		err = errors.Join(err, c.catalogs.Delete(fingerprint))
	}
	return err
}
