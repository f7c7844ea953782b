package grade

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
)

// undoneFix is the operator of a real bug.
const undoneFix = "undone-fix"

// notOfBehaviour matches the subject of a fix that is not.
var notOfBehaviour = regexp.MustCompile(`(?i)\b(typos?|spell\w*|docs?|docstrings?|comments?|readme|lint\w*|style|format(ting)?|warnings?|typing|types|mypy|flake8|vet|tests?|ci|build)\b`)

// longestFixed bounds, in lines, the code that is shown for a fix.
const longestFixed = 150

// NextFixes deals up to n more real bugs. Each is a past fix of one source file, undone in today's code.
func (b *Builder) NextFixes(ctx context.Context, n int) (picks []Pick, err error) {
	for b.start(); len(picks) < n && len(b.unreadFixes) > 0; b.unreadFixes = b.unreadFixes[1:] {
		commit := b.unreadFixes[0]
		sources := slices.DeleteFunc(slices.Clone(commit.Files), func(f git.ChangedFile) bool { return !b.isSource(f) })
		if !git.IsFix(commit.Subject) || notOfBehaviour.MatchString(commit.Subject) || len(sources) != 1 || b.Parse(sources[0].Path) == nil {
			continue
		}
		f := b.Parse(sources[0].Path)
		before, whole, err := b.Repo.Revert(ctx, sources[0], f.Src)
		if err != nil {
			return nil, err
		} else if !whole || before == nil || !changesCode(Change{f.Path: {f.Src, before}}) {
			continue
		}
		m := mutant.Mutant{Edit: Between(f.Src, before), File: f.Path, Rule: undoneFix, Type: mutant.Other, Severity: mutant.Medium, Rationale: commit.Subject}
		if shown := functionOf(f, m); m.Original != "" && lineOf(f.Src, shown.End)-lineOf(f.Src, shown.Start) <= longestFixed && !b.taken[place{m.File, m.Edit}] {
			b.taken[place{m.File, m.Edit}] = true
			picks = append(picks, Pick{Bug: m, Plain: m, fix: &commit})
		}
	}
	return picks, nil
}

// Between is the edit of whole lines that makes one text of another.
func Between(from, to []byte) mutant.Edit {
	start, end := mutant.NewEdit(from, 0, len(from), string(to)).Changed()
	start = bytes.LastIndexByte(from[:min(start, max(0, len(from)-1))], '\n') + 1
	if rest := bytes.IndexByte(from[end:], '\n'); rest >= 0 {
		end += rest + 1
	} else {
		end = len(from)
	}
	return mutant.NewEdit(from, start, end, string(to[start:end+len(to)-len(from)]))
}
