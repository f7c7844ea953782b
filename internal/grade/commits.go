package grade

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/syntax"
)

// Of a commit, only as much is shown as someone would review.
const (
	mostFiles = 15
	mostLines = 500
)

const leastBesideDeletion = 3

// reverted is a commit as a change from today's tree without it to today's tree.
type reverted struct {
	hash, subject string
	change        Change
	added         map[string]map[int]string
	// removed holds all the lines that it removes, without spacing.
	removed string
}

func (b *Builder) isSource(f git.ChangedFile) bool {
	_, found := slices.BinarySearch(b.Files, f.Path)
	return found
}

// revert takes what is left of a commit, its sources first. It returns nil if that adds nothing to any.
func (b *Builder) revert(ctx context.Context, commit git.Commit) (*reverted, error) {
	sources := slices.DeleteFunc(slices.Clone(commit.Files), func(f git.ChangedFile) bool { return !b.isSource(f) })
	files := slices.Concat(sources, slices.DeleteFunc(slices.Clone(commit.Files), b.isSource))
	r, size := &reverted{hash: commit.Hash, subject: commit.Subject, change: Change{}, added: map[string]map[int]string{}}, 0
	for _, f := range files[:min(len(files), mostFiles)] {
		if !b.isSource(f) && len(r.added) == 0 {
			break
		}
		now := b.Read(f.Path)
		before, whole, err := b.Repo.Revert(ctx, f, now)
		if err != nil {
			return nil, err
		} else if bytes.Equal(before, now) || bytes.IndexByte(now, 0) >= 0 || bytes.IndexByte(before, 0) >= 0 || !whole && syntax.Parse(f.Path, before).Faulty() {
			continue
		}
		l := Versions{before, now}.lines()
		if size+len(l.added)+len(l.removed) > mostLines {
			continue
		}
		r.change[f.Path], size = Versions{before, now}, size+len(l.added)+len(l.removed)
		for _, text := range l.removed {
			r.removed += squeezed(text) + "\n"
		}
		if b.isSource(f) && len(l.added) > 0 {
			r.added[f.Path] = l.added
		}
	}
	if len(r.added) == 0 {
		return nil, nil
	}
	return r, nil
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

var (
	wordBefore  = regexp.MustCompile(`\w*[^\w\n]*\w*$`)
	wordAfter   = regexp.MustCompile(`^\w*[^\w\n]*\w*`)
	startOfWord = regexp.MustCompile(`\w*$`)
	restOfWord  = regexp.MustCompile(`^\w*`)
	// remark is the start of a comment, which the commit may have added to an old line.
	remark = regexp.MustCompile(`\s(//|/\*|#|--).*`)
)

// hides reports whether a bug lies in lines that the commit adds, with no removed line to show what
// the code there should be or that the bug undoes the commit.
func (r *reverted) hides(m mutant.Mutant) bool {
	added := r.added[m.File]
	if m.Original == "" { // A model has yet to write it.
		return added[m.Line] != ""
	}
	src := r.change[m.File].After
	// A deletion must leave enough for the change to look like one.
	if src == nil || strings.TrimSpace(m.Replacement) == "" && len(added)-max(1, strings.Count(m.Original, "\n")) < leastBesideDeletion {
		return false
	}
	start, end := changed(m)
	first, last := lineOf(src, start), lineOf(src, max(start, end-1))
	for line := first; line <= last; line++ {
		if added[line] == "" {
			return false
		}
	}
	mutated := m.Apply(src)
	for _, version := range []struct {
		text []byte
		end  int
	}{{src, end}, {mutated, end + len(mutated) - len(src)}} {
		head := wordBefore.Find(version.text[bytes.LastIndexByte(version.text[:start], '\n')+1 : start])
		change, rest := string(version.text[start:version.end]), version.text[version.end:]
		// The change is looked for with the word before it, and with the word after it.
		before := string(head) + change + string(restOfWord.Find(rest))
		after := string(startOfWord.Find(head)) + change + remark.ReplaceAllString(string(wordAfter.Find(rest)), "")
		for line := range strings.Lines(before + "\n" + after) {
			if text := squeezed(line); len(text) > 2 && strings.Contains(r.removed, text) {
				return false
			}
		}
	}
	return true
}

func lineOf(src []byte, offset int) int { return 1 + bytes.Count(src[:offset], []byte("\n")) }

// changed is the bytes that an edit does. Whole lines that it deletes stay whole, even if the next starts as they do.
func changed(m mutant.Mutant) (start, end int) {
	if m.Replacement == "" {
		return m.Offset, m.End()
	}
	return m.Changed()
}
