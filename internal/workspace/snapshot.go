package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cerebrum/internal/git"
)

// Selection says what a snapshot holds.
type Selection struct {
	// Commit is the commit to take, or "" for the files on disk.
	Commit string
	// Skip holds names that count as ignored wherever they are untracked.
	Skip []string
	// Extra holds ignored files and directories to take as well, from the repository's root.
	Extra []string
	// Added holds content that takes the place of a file's, or is that of a new one which the last snapshot CanAdd.
	Added map[string][]byte
}

// entry is one file of a snapshot: a link if Link is set, else content.
type entry struct {
	Hash, Link string
	Perm       fs.FileMode
}

// seen remembers a file of the checkout, so that an unchanged one is not read again.
type seen struct {
	Stamp stamp
	Hash  string
}

// Snapshot is the project as it was when a command began. It does not follow later edits. Paths
// are from the repository's root, with forward slashes.
type Snapshot struct {
	pool    *Pool
	skip    []string
	entries map[string]entry
	// paths holds the keys of entries, and dirs their directories; both are sorted.
	paths, dirs []string
	seen        map[string]seen
	blobs       map[string]bool
	// loose marks the files that git does not track.
	loose map[string]bool
	// untracked lists, in order, those that were in the checkout.
	untracked []string
	// Dirty is set when a commit was taken and the files on disk differ from it.
	Dirty bool
}

// Snapshot copies the selection into the pool, and drops the previous snapshot.
func (p *Pool) Snapshot(ctx context.Context, sel Selection) (*Snapshot, error) {
	listing, err := p.repo.List(ctx, sel.Skip)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{pool: p, skip: sel.Skip, entries: map[string]entry{}, seen: map[string]seen{}, blobs: map[string]bool{}, loose: map[string]bool{}}
	s.untracked = slices.Sorted(slices.Values(listing.Untracked))
	if _, err := ensureDir(s.blob("")); err != nil {
		return nil, err
	}
	stored, err := os.ReadDir(s.blob(""))
	if err != nil {
		return nil, err
	}
	for _, blob := range stored {
		s.blobs[blob.Name()] = true
	}
	before := loadState[map[string]seen](filepath.Join(p.dir, "seen"))
	if err := s.addFiles(ctx, listing.Files, before); err != nil {
		return nil, err
	}
	if sel.Commit != "" {
		if err := s.moveTo(ctx, sel.Commit); err != nil {
			return nil, err
		}
	} else {
		for _, name := range listing.Untracked {
			s.loose[name] = true
		}
	}
	if err := s.addExtra(ctx, sel.Extra, before); err != nil {
		return nil, err
	}
	for name, content := range sel.Added {
		if err := s.addContent(name, content, cmp.Or(s.entries[name].Perm, 0o644)); err != nil {
			return nil, err
		}
	}
	if err := s.addRepositories(ctx, sel.Commit, listing.Nested); err != nil {
		return nil, err
	}
	s.index()
	return s, errors.Join(s.dropUnusedBlobs(), saveState(filepath.Join(p.dir, "seen"), s.seen))
}

func (s *Snapshot) blob(hash string) string { return filepath.Join(s.pool.dir, "blobs", hash) }

func (s *Snapshot) addFiles(ctx context.Context, names []string, before map[string]seen) error {
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		// A tracked file may have been deleted, or its directory replaced by a file.
		if err := s.addFile(name, before[name]); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return nil
}

func (s *Snapshot) addFile(name string, before seen) error {
	if slices.Contains(strings.Split(name, "/"), ".cerebrum") {
		return nil
	}
	file := filepath.Join(s.pool.repo.Root, name)
	now, err := lstat(file)
	switch {
	case err != nil:
		return err
	case now.Mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		s.entries[name] = entry{Link: s.pool.retarget(name, target)}
		return err
	case !now.Mode.IsRegular():
		return nil
	}
	hash, reliable := before.Hash, now.reliable()
	if before.Stamp != now || !s.blobs[hash] {
		f, err := os.Open(file)
		if err != nil {
			return err
		}
		hash, err = s.store(f)
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	s.entries[name] = entry{Hash: hash, Perm: now.Mode.Perm() | 0o400}
	if reliable {
		s.seen[name] = seen{now, hash}
	} else {
		s.seen[name] = seen{Stamp: stamp{Modified: now.Modified}}
	}
	return nil
}

// store saves content as a blob and returns its hash.
func (s *Snapshot) store(content io.Reader) (string, error) {
	tmp, sum := s.blob("incoming"), sha256.New()
	if err := removeAll(tmp); err != nil {
		return "", err
	}
	if err := create(tmp, io.TeeReader(content, sum), 0o600); err != nil {
		return "", err
	}
	hash := hex.EncodeToString(sum.Sum(nil)[:16])
	s.blobs[hash] = true
	return hash, os.Rename(tmp, s.blob(hash))
}

func (s *Snapshot) addContent(name string, content []byte, perm fs.FileMode) error {
	hash, err := s.store(bytes.NewReader(content))
	s.entries[name] = entry{Hash: hash, Perm: perm}
	return err
}

// moveTo starts from the files on disk, so that those which the commit shares with them keep
// what filters made of them: LFS content, line ends.
func (s *Snapshot) moveTo(ctx context.Context, commit string) error {
	versions, err := s.pool.repo.Differences(ctx, commit, s.skip)
	if err != nil {
		return err
	}
	for _, v := range versions {
		before, existed := s.entries[v.Path]
		switch {
		case !filepath.IsLocal(v.Path):
			return fmt.Errorf("commit %s holds the path %q, which leads out of the tree", commit, v.Path)
		case v.Absent:
			delete(s.entries, v.Path)
		case v.Symlink:
			s.entries[v.Path] = entry{Link: s.pool.retarget(v.Path, string(v.Content))}
		case v.Executable:
			err = s.addContent(v.Path, v.Content, 0o755)
		default:
			err = s.addContent(v.Path, v.Content, 0o644)
		}
		if err != nil {
			return err
		}
		after, exists := s.entries[v.Path]
		s.Dirty = s.Dirty || existed != exists || before.Hash != after.Hash || before.Link != after.Link
	}
	return nil
}

func (s *Snapshot) addExtra(ctx context.Context, extra []string, before map[string]seen) error {
	var names []string
	for _, top := range extra {
		start := filepath.Join(s.pool.repo.Root, top)
		err := filepath.WalkDir(start, func(file string, d fs.DirEntry, err error) error {
			name := path.Join(top, filepath.ToSlash(strings.TrimPrefix(file, start)))
			if _, taken := s.entries[name]; err == nil && d.IsDir() {
				s.dirs = append(s.dirs, name) // It may be empty, and still be what the tests need.
			} else if err == nil && !taken {
				names, s.loose[name] = append(names, name), true
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.addFiles(ctx, names, before)
}

// addRepositories makes the files of each .git directory part of the snapshot, so that they are
// checked and restored like any other.
func (s *Snapshot) addRepositories(ctx context.Context, commit string, nested []string) error {
	commits := map[string]string{}
	for _, dir := range nested {
		commits[dir] = ""
	}
	if !s.pool.repo.Plain {
		commits["."] = commit
	}
	for dir, commit := range commits {
		files, err := git.Repo{Root: filepath.Join(s.pool.repo.Root, dir)}.GitFiles(ctx, commit)
		if err != nil {
			return err
		}
		for name, content := range files {
			if err := s.addContent(path.Join(dir, ".git", name), content, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// index drops entries that lie below another, which is then a link: writing them would write
// through it.
func (s *Snapshot) index() {
	dirs := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		if slices.ContainsFunc(ancestors(name), s.has) {
			delete(s.entries, name)
			continue
		}
		s.paths = append(s.paths, name)
		for _, dir := range ancestors(name) {
			dirs[dir] = true
		}
	}
	for _, name := range s.dirs {
		above := ancestors(name + "/")
		if slices.ContainsFunc(above, s.has) {
			continue
		}
		for _, dir := range above {
			dirs[dir] = true
		}
	}
	s.dirs = slices.Sorted(maps.Keys(dirs))
}

func (s *Snapshot) has(name string) bool {
	_, ok := s.entries[name]
	return ok
}

// ancestors lists the directories above a path, outermost first, without the root.
func ancestors(name string) []string {
	var dirs []string
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

func (s *Snapshot) dropUnusedBlobs() error {
	for _, e := range s.entries {
		delete(s.blobs, e.Hash)
	}
	var err error
	for hash := range s.blobs {
		err = errors.Join(err, removeAll(s.blob(hash)))
	}
	s.blobs = nil
	return err
}

func inRepository(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }

// Files lists the snapshot's regular files in order, without links and without .git.
func (s *Snapshot) Files() []string {
	var files []string
	for _, name := range s.paths {
		if s.entries[name].Link == "" && !inRepository(name) {
			files = append(files, name)
		}
	}
	return files
}

// Outdated lists the files of the checkout that have been added, changed or deleted since it was taken, but for those that git ignores.
func (s *Snapshot) Outdated(ctx context.Context) (names []string) {
	listing, _ := s.pool.repo.List(ctx, s.skip) // If that fails now, the files below will tell why.
	for _, name := range listing.Untracked {
		if _, known := slices.BinarySearch(s.untracked, name); !known {
			names = append(names, name)
		}
	}
	for name, then := range s.seen {
		if now, err := lstat(filepath.Join(s.pool.repo.Root, name)); err != nil || now.Modified != then.Stamp.Modified {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Loose reports whether git does not track a file.
func (s *Snapshot) Loose(name string) bool { return s.loose[name] }

// Hash identifies a file's content. It is "" for a path that is no regular file of the snapshot.
func (s *Snapshot) Hash(name string) string { return s.entries[name].Hash }

// Signatures gives, for each file and link, a text that changes with its content or its owner's rights. Git's own files are left
// out, so that committing changes nothing.
func (s *Snapshot) Signatures() map[string]string {
	all := make(map[string]string, len(s.paths))
	for name, e := range s.entries {
		if !inRepository(name) {
			all[name] = fmt.Sprintf("%s %q %o", e.Hash, e.Link, e.Perm&0o700)
		}
	}
	return all
}

// Scratch empties and returns a directory of the pool that no worktree's rebuild touches.
func (s *Snapshot) Scratch() (string, error) {
	return s.scratch(), emptyDir(s.scratch())
}

func (s *Snapshot) scratch() string { return filepath.Join(s.pool.dir, "scratch") }

// Size is a file's size in bytes.
func (s *Snapshot) Size(name string) (int64, error) {
	found, err := lstat(s.blob(s.Hash(name)))
	return found.Size, err
}

// Read returns a file's content.
func (s *Snapshot) Read(name string) ([]byte, error) {
	if s.Hash(name) == "" {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return os.ReadFile(s.blob(s.Hash(name)))
}

// retarget gives the link at name a target that means the same from inside a copy: a place in
// the repository becomes that place in the copy, and a place outside stays where it is.
func (p *Pool) retarget(name, target string) string {
	dir := filepath.Join(p.repo.Root, path.Dir(name))
	places := []string{filepath.Join(dir, target)}
	if filepath.IsAbs(target) {
		places = []string{target}
		if resolved, err := filepath.EvalSymlinks(target); err == nil {
			places = append(places, resolved)
		}
	}
	for _, place := range places {
		if inside, err := filepath.Rel(p.repo.Root, place); err == nil && filepath.IsLocal(inside) {
			relative, _ := filepath.Rel(dir, place)
			return relative
		}
	}
	return places[0]
}
