package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// includeFile lists, in the syntax of .gitignore, the untracked files that a new worktree needs.
const includeFile = ".worktreeinclude"

// copyIncluded copies into root the files named by the first of the checkouts that has an includeFile.
func copyIncluded(ctx context.Context, checkouts []string, root string) ([]string, error) {
	i := slices.IndexFunc(checkouts, func(dir string) bool { return exists(filepath.Join(dir, includeFile)) })
	if i < 0 {
		return nil, nil
	}
	from := checkouts[i]
	paths, err := included(ctx, from, adminDir(root))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", includeFile, err)
	}
	// Through a Root, a symbolic link on the branch cannot send a copy elsewhere.
	to, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	var copied []string
	for _, path := range paths {
		switch err := copyFile(from, to, path); {
		case err == nil:
			copied = append(copied, path)
		case !errors.Is(err, fs.ErrExist) && !errors.Is(err, errors.ErrUnsupported): // the branch's own file wins
			return nil, fmt.Errorf("%s names %s: %w", includeFile, path, err)
		}
	}
	return copied, nil
}

func included(ctx context.Context, checkout, scratch string) ([]string, error) {
	patterns, err := os.ReadFile(filepath.Join(checkout, includeFile))
	if err != nil {
		return nil, err
	}
	if patterns, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), patterns); err != nil {
		return nil, err
	}
	decoded := filepath.Join(scratch, includeFile)
	if err := os.WriteFile(decoded, patterns, 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(decoded)
	return runner{dir: checkout}.fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+decoded)
}

// copyFile copies a file or a symbolic link. Anything else, such as a nested repository, is unsupported.
func copyFile(from string, to *os.Root, path string) error {
	source := filepath.Join(from, path)
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	isLink := info.Mode()&fs.ModeSymlink != 0
	if !isLink && !info.Mode().IsRegular() {
		return errors.ErrUnsupported
	}
	if err := to.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if isLink {
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
			target = filepath.Join(filepath.Dir(source), target) // it leaves the checkout, which has moved
		}
		return to.Symlink(target, path)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
