package editorctx

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is above the 50 MB at which VS Code stops showing a document to extensions.
const maxFile = 64 << 20

func checkRegular(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; get_editor_context lists the open tabs", path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; name a file", path)
	}
	return nil
}

func readDisk(path string) (*text, error) {
	if err := checkRegular(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxFile {
		return nil, fmt.Errorf("%s is over %d MB; read it with your own tools", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text; read it with your own tools", path)
	}
	// The decoder hands over UTF-8 that follows a byte order mark unchecked.
	return newText(string(bytes.ToValidUTF8(data, []byte("\uFFFD")))), nil
}

// origin says that doc is the editor's text of an entry, and how it stands to the file on disk.
func origin(e *entry, doc document) string {
	whole := e.whole()
	if whole.uri.Scheme() == "untitled" {
		return "Editor buffer, never saved: there is no file on disk."
	}
	if whole.path == "" {
		return "Read-only view in the editor, not a file on disk."
	}
	info, err := os.Stat(whole.path)
	if err != nil {
		return "Editor buffer. The file is no longer on disk."
	}
	written := info.ModTime().Truncate(time.Millisecond)
	diskChanged := written.After(time.UnixMilli(whole.buffer.SyncedAt))
	switch {
	case !whole.dirty && (!diskChanged || matchesDisk(whole.path, doc.text)):
		return "Editor buffer, the same as the file on disk."
	case !whole.dirty:
		return "Editor buffer, out of date: the file on disk is newer."
	case !diskChanged:
		return "Editor buffer with unsaved changes: newer than the file on disk."
	case whole.buffer.SyncedAt == 0:
		return "Editor buffer with unsaved changes from an earlier session. The file on disk may have changed since."
	}
	const conflict = "Editor buffer with unsaved changes. The file on disk has changed too, so they conflict"
	switch {
	case doc.edited.IsZero():
		return conflict + "."
	case doc.edited.After(written):
		return conflict + "; the buffer is newer."
	default:
		return conflict + "; the disk is newer."
	}
}

// matchesDisk tells a file that was only touched from one that has changed.
func matchesDisk(path string, buffer *text) bool {
	disk, err := readDisk(path)
	return err == nil && disk.equal(buffer)
}
