package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"cerebrum/internal/git"
)

// Tree is one worker's copy of a snapshot. It is not safe for concurrent use.
type Tree struct {
	// Root is the copy of the repository's root.
	Root string
	// Tmp is emptied by every Restore. Scratch lasts until the tree is next opened.
	Tmp, Scratch string
	// Shared is for what a runner makes once for all workers and runs. It may be missing.
	Shared string
	// Common is the snapshot's Scratch, which may be missing too.
	Common string

	snapshot *Snapshot
	dir      string
	state    treeState
	// listed holds the stamps of the directories that are known to have no stray entry.
	listed map[string]stamp
	// ignored caches git's answers. A directory's key ends in a slash.
	ignored map[string]bool
}

// treeState is what a tree remembers between runs.
type treeState struct {
	Files map[string]written
	// Kept holds what was installed. It stays, whether git ignores it or not.
	Kept map[string]bool
	// Installed maps the name of each install step to the fingerprint of its inputs.
	Installed map[string]string
	// InUse is set while mutants may have left something behind that no control has ruled out.
	InUse bool
}

// written is a file as we last left it. Entry is zero while it holds a mutant.
type written struct {
	Entry entry
	Stamp stamp
}

// Tree brings a worker's copy up to date and returns it.
func (s *Snapshot) Tree(ctx context.Context, worker int) (*Tree, error) {
	dir := filepath.Join(s.pool.dir, "w"+strconv.Itoa(worker))
	name := filepath.Base(s.pool.repo.Root)
	if !filepath.IsLocal(name) {
		name = "root"
	}
	t := &Tree{
		Root: filepath.Join(dir, name), Tmp: filepath.Join(dir, ".tmp"), Scratch: filepath.Join(dir, ".scratch"), Shared: filepath.Join(s.pool.dir, "shared"),
		Common:   s.scratch(),
		snapshot: s, dir: dir, state: loadState[treeState](filepath.Join(dir, ".state")),
		listed: map[string]stamp{}, ignored: map[string]bool{},
	}
	if t.state.Files == nil {
		return t, t.Rebuild(ctx)
	}
	if err := emptyDir(t.Scratch); err != nil {
		return nil, err
	}
	for name := range t.state.Files {
		if !s.has(name) {
			if err := t.Remove(name); err != nil {
				return nil, err
			}
			delete(t.state.Files, name)
		}
	}
	if _, err := t.Restore(ctx); err != nil {
		return nil, err
	}
	return t, t.save()
}

// Rebuild throws the copy away, with all that was installed or built in it, and makes it anew.
func (t *Tree) Rebuild(ctx context.Context) error {
	// The state goes first: without it, a rebuild that is cut short starts again.
	if err := errors.Join(removeAll(filepath.Join(t.dir, ".state")), emptyDir(t.dir), emptyDir(t.Scratch)); err != nil {
		return err
	}
	t.state = treeState{}
	if _, err := t.Restore(ctx); err != nil {
		return err
	}
	return t.save()
}

// save records the state of the copy, which spares the next run from writing it again.
func (t *Tree) save() error { return saveState(filepath.Join(t.dir, ".state"), t.state) }

// Abandoned reports whether the last run in this copy stopped without calling SetInUse(false).
func (t *Tree) Abandoned() bool { return t.state.InUse }

// SetInUse saves the copy's state with a mark that outlasts this process.
func (t *Tree) SetInUse(inUse bool) error {
	t.state.InUse = inUse
	return t.save()
}

func (t *Tree) path(name string) string { return filepath.Join(t.Root, name) }

// Restore makes the copy match the snapshot again: it rewrites the files that differ and removes
// new ones that git does not ignore. lost counts what was found deleted. After a loss, ignored
// files may be gone too, and those it cannot bring back.
func (t *Tree) Restore(ctx context.Context) (lost int, err error) {
	strays, lost, err := t.restore(ctx)
	if err != nil {
		return 0, err
	}
	unignored, err := t.unignored(ctx, strays)
	for _, name := range unignored {
		err = errors.Join(err, removeAll(t.path(name)))
	}
	return lost, errors.Join(err, emptyDir(t.Tmp))
}

// restore rewrites the snapshot's files, and returns the entries that are not its own.
func (t *Tree) restore(ctx context.Context) (strays []string, lost int, err error) {
	// Parents come before their children, so no later step can pass through a link.
	dirs := t.directories()
	changed := map[string]stamp{}
	for _, dir := range append([]string{"."}, dirs...) {
		now, err := ensureDir(t.path(dir))
		if err != nil {
			return nil, 0, err
		}
		if now != t.listed[dir] {
			changed[dir] = now
		}
	}
	if lost, err = t.restoreFiles(ctx); err != nil {
		return nil, 0, err
	}
	for name := range t.state.Kept {
		if _, err := lstat(t.path(name)); err != nil {
			lost++
			t.state.Installed = nil
			delete(t.state.Kept, name)
		}
	}
	for dir, now := range changed {
		if delete(t.listed, dir); now.reliable() {
			t.listed[dir] = now
		}
		found, err := t.strays(dir, dirs)
		if err != nil {
			return nil, 0, err
		}
		strays = append(strays, found...)
	}
	return strays, lost, nil
}

// directories lists, in order, the directories that hold the snapshot's files or kept ones.
func (t *Tree) directories() []string {
	dirs := slices.Clone(t.snapshot.dirs)
	for name := range t.state.Kept {
		above := ancestors(name)
		if slices.ContainsFunc(above, t.snapshot.has) {
			delete(t.state.Kept, name)
			continue
		}
		dirs = append(dirs, above...)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (t *Tree) restoreFiles(ctx context.Context) (lost int, err error) {
	fresh := t.state.Files == nil
	if fresh {
		t.state.Files = make(map[string]written, len(t.snapshot.paths))
	}
	for _, name := range t.snapshot.paths {
		want, last := t.snapshot.entries[name], t.state.Files[name]
		now, missing := lstat(t.path(name))
		if missing == nil && last.Entry == want && last.Stamp == now {
			continue
		}
		if missing != nil && last.Entry == want {
			lost++
		}
		when := t.nextTime(name)
		if source, ok := t.snapshot.seen[name]; ok && fresh {
			// A new copy has no build products to outdate, and build tools such as automake
			// compare the times of the user's files with each other.
			when = time.Unix(0, source.Stamp.Modified)
		}
		err := t.replace(name, want, when, func(file string) error {
			if want.Link != "" {
				return os.Symlink(want.Link, file)
			}
			return copyFile(t.snapshot.blob(want.Hash), file, want.Perm)
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
	}
	return lost, nil
}

// nextTime is later than the present and than the file's last time by whole seconds, which is
// all that Python's bytecode cache and some makes can tell apart.
func (t *Tree) nextTime(name string) time.Time {
	last := t.state.Files[name].Stamp.Modified
	if onDisk, err := lstat(t.path(name)); err == nil {
		last = max(last, onDisk.Modified)
	}
	next := time.Unix(0, last).Truncate(time.Second).Add(time.Second + time.Nanosecond)
	if now := time.Now(); now.After(next) {
		return now
	}
	return next
}

func (t *Tree) replace(name string, e entry, when time.Time, write func(file string) error) error {
	file := t.path(name)
	err := removeAll(file)
	if err == nil {
		err = write(file)
	}
	if err == nil && e.Link == "" {
		err = os.Chtimes(file, when, when)
	}
	if err != nil {
		return err
	}
	now, err := lstat(file)
	t.state.Files[name] = written{e, now}
	return err
}

// Write gives a file of the snapshot other content, until the next Restore. The tree must have
// been restored since a command last ran in it.
func (t *Tree) Write(name string, content []byte) error {
	if t.snapshot.Hash(name) == "" || inRepository(name) {
		return fmt.Errorf("%s is not a file of the project", name)
	}
	return t.replace(name, entry{}, t.nextTime(name), func(file string) error {
		return create(file, bytes.NewReader(content), t.snapshot.entries[name].Perm)
	})
}

// Add makes a new directory of the copy with one file in it, until Remove. The directory's parent
// must hold files of the snapshot.
func (t *Tree) Add(name string, content []byte) error {
	dir := path.Dir(name)
	if _, taken := slices.BinarySearch(t.snapshot.dirs, dir); taken || t.snapshot.has(dir) || !filepath.IsLocal(name) {
		return fmt.Errorf("the project has a %s of its own", dir)
	}
	if err := emptyDir(t.path(dir)); err != nil {
		return err
	}
	return create(t.path(name), bytes.NewReader(content), 0o644)
}

// Remove deletes a path from the copy. It does nothing if the way there leads through a link.
func (t *Tree) Remove(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is outside the repository", name)
	}
	for _, dir := range append([]string{"."}, ancestors(name)...) {
		if found, _ := lstat(t.path(dir)); !found.Mode.IsDir() {
			return nil
		}
	}
	return removeAll(t.path(name))
}

// strays lists the entries of dir that are neither the snapshot's nor kept.
func (t *Tree) strays(dir string, dirs []string) ([]string, error) {
	entries, err := os.ReadDir(t.path(dir))
	var found []string
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		if _, known := slices.BinarySearch(dirs, name); known || t.snapshot.has(name) || t.state.Kept[name] {
			continue
		}
		if e.IsDir() {
			name += "/"
		}
		found = append(found, name)
	}
	return found, err
}

func (t *Tree) unignored(ctx context.Context, names []string) ([]string, error) {
	var ask []string
	for _, name := range names {
		if _, known := t.ignored[name]; known {
			continue
		}
		t.ignored[name] = !inRepository(name) && slices.Contains(t.snapshot.skip, path.Base(name))
		if !t.ignored[name] && !inRepository(name) {
			ask = append(ask, name)
		}
	}
	if len(ask) > 0 {
		// Git reads the copy's repository, so whatever a test added to that goes first.
		for _, name := range names {
			if inRepository(name) {
				if err := removeAll(t.path(name)); err != nil {
					return nil, err
				}
			}
		}
		ignored, err := git.Repo{Root: t.Root, Plain: t.snapshot.pool.repo.Plain}.AreIgnored(ctx, ask)
		if err != nil {
			return nil, err
		}
		for _, name := range ignored {
			t.ignored[name] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return t.ignored[name] }), nil
}

// CheckSpace returns an error if the disk under the copy is full.
func (t *Tree) CheckSpace() error {
	probe := filepath.Join(t.dir, ".probe")
	_ = os.Remove(probe)
	err := os.WriteFile(probe, make([]byte, 256<<10), 0o600)
	_ = os.Remove(probe)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // A test removed the directory, which Restore mends.
	}
	return err
}
