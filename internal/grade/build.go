package grade

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/natural"
	"cerebrum/internal/syntax"
)

// groupShare is how many bugs a commit or a function gets before other places are looked for.
const groupShare = 4

// Builder deals the bugs of one module, each with the change that shows it and a control. All its
// paths are from the root of the cases' repositories.
type Builder struct {
	Kind string
	Seed int64
	Repo git.Repo
	// History is newest first.
	History []git.Commit
	// Files are the module's sources, in order.
	Files []string
	// Read gives nil for no file.
	Read func(name string) []byte
	// Parse gives nil for a source that is not mutated.
	Parse func(name string) *syntax.File
	// Mutants lists a source's bugs. One with no edit is a line that a model is to write a bug for.
	Mutants func(name string) []mutant.Mutant
	// Format lays out what an edit makes of its file, as the project would.
	Format func(m mutant.Mutant) mutant.Edit

	random *rand.Rand
	// unread and unreadFixes are the commits that have not been looked at for each purpose.
	unread, unreadFixes []git.Commit
	commits             []*reverted
	files               []string
	mutants             map[string][]mutant.Mutant
	// plain gives the form in which a rule has made each of those.
	plain     map[place]mutant.Mutant
	taken     map[place]bool
	operators map[string]int
	groups    map[string]int
	// rewrites and comments count the controls of each sort.
	rewrites, comments int
}

type place struct {
	file string
	edit mutant.Edit
}

// Pick is a bug with its place in a change.
type Pick struct {
	// Bug is as it is shown and tested, and Plain as its rule or model made it.
	Bug, Plain mutant.Mutant
	// Control is the harmless edit of an edit case. Its Rule is the kind of rewrite.
	Control *mutant.Mutant
	commit  *reverted
	// fix is set for a real bug.
	fix *git.Commit
	// group is its commit or its function.
	group string
}

// IsReal reports a past fix that is undone.
func (p Pick) IsReal() bool { return p.fix != nil }

func (b *Builder) start() {
	if b.random != nil {
		return
	}
	b.random = rand.New(rand.NewPCG(uint64(b.Seed), 0))
	b.mutants, b.taken, b.operators, b.groups = map[string][]mutant.Mutant{}, map[place]bool{}, map[string]int{}, map[string]int{}
	b.files, b.unread = shuffled(b.random, b.Files), shuffled(b.random, b.History)
	b.plain, b.unreadFixes = map[place]mutant.Mutant{}, b.unread
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// Next deals up to n more. No commit or function gets a second bug before each has one, since those would share a control.
func (b *Builder) Next(ctx context.Context, n int) (picks []Pick, err error) {
	b.start()
	type deal func(context.Context, int) (Pick, bool, error)
	deals := []deal{b.fromFunction}
	if b.Kind == Commit {
		deals = []deal{b.fromCommit, b.fromFunction}
	}
	for _, shares := range [][]int{{1}, {2, 3, groupShare}, {2 * groupShare, math.MaxInt}} {
		for _, deal := range deals {
			for _, share := range shares {
				for found := true; found && len(picks) < n; {
					var p Pick
					if p, found, err = deal(ctx, share); err != nil {
						return nil, err
					} else if found {
						picks = append(picks, b.finished(p))
					}
				}
			}
		}
	}
	return picks, ctx.Err()
}

// finished gives a pick's edits the project's layout.
func (b *Builder) finished(p Pick) Pick {
	if p.Plain = p.Bug; p.Bug.Original == "" {
		return p
	}
	p.Plain, p.Bug.Edit = cmp.Or(b.plain[place{p.Bug.File, p.Bug.Edit}], p.Bug), b.Format(p.Bug)
	if p.Control != nil {
		p.Control.Edit = b.Format(*p.Control)
	}
	return p
}

// Return takes back a pick that gives no case, so that its commit or function can have another bug.
func (b *Builder) Return(p Pick) { b.groups[p.group]-- }

// commit returns the ith commit that can be used, or nil. It reverts no more than it must.
func (b *Builder) commit(ctx context.Context, i int) (*reverted, error) {
	for ; i >= len(b.commits) && len(b.unread) > 0; b.unread = b.unread[1:] {
		if r, err := b.revert(ctx, b.unread[0]); err != nil {
			return nil, err
		} else if r != nil {
			b.commits = append(b.commits, r)
		}
	}
	if i >= len(b.commits) {
		return nil, nil
	}
	return b.commits[i], nil
}

func (b *Builder) fromCommit(ctx context.Context, share int) (Pick, bool, error) {
	for i := 0; ; i++ {
		r, err := b.commit(ctx, i)
		if r == nil {
			return Pick{}, false, err
		} else if b.groups[r.hash] >= share {
			continue
		}
		var candidates []mutant.Mutant
		for _, name := range slices.Sorted(maps.Keys(r.added)) {
			candidates = append(candidates, b.untaken(name)...)
		}
		// A glaring bug is not worth a commit while others are left.
		if m, found := b.best(candidates, func(m mutant.Mutant) bool { return r.hides(m) && (share > groupShare || !glaring(m)) }); found {
			b.take(m, r.hash)
			return Pick{Bug: m, commit: r, group: r.hash}, true, nil
		}
		b.groups[r.hash] = max(b.groups[r.hash], groupShare, share)
	}
}

// fromFunction takes the files in turn.
func (b *Builder) fromFunction(_ context.Context, share int) (Pick, bool, error) {
	for range b.files {
		name := b.files[0]
		b.files = append(b.files[1:], name)
		f := b.Parse(name)
		if f == nil {
			continue
		}
		controls := map[string]*mutant.Mutant{}
		m, found := b.best(b.untaken(name), func(m mutant.Mutant) bool {
			group := groupOf(f, m)
			if b.groups[group] >= share || share <= groupShare && glaring(m) {
				return false
			} else if _, known := controls[group]; b.Kind == Edit && !known {
				controls[group] = b.control(f, m)
			}
			return b.Kind != Edit || controls[group] != nil
		})
		if found {
			b.take(m, groupOf(f, m))
			return Pick{Bug: m, Control: b.takeControl(controls[groupOf(f, m)]), group: groupOf(f, m)}, true, nil
		}
	}
	return Pick{}, false, nil
}

// Place finds a change for a bug that the user gave. With control it also looks for one of those.
func (b *Builder) Place(ctx context.Context, m mutant.Mutant, control bool) (Pick, error) {
	b.start()
	if written, ok := natural.Of(b.Parse(m.File), m); ok && m.Origin == mutant.FromRules {
		b.plain[place{m.File, written.Edit}], m = m, written
	}
	p := Pick{Bug: m}
	if b.Kind == Edit && control {
		p.Control = b.takeControl(b.control(b.Parse(m.File), m))
	}
	for i := 0; b.Kind == Commit; i++ {
		r, err := b.commit(ctx, i)
		if p.commit = r; r == nil || r.hides(m) {
			return b.finished(p), err
		}
	}
	return b.finished(p), nil
}

// Fill puts a model's bug in the place of the line that it was asked about, if it fits there.
func (b *Builder) Fill(p *Pick, m mutant.Mutant) {
	if p.commit == nil || p.commit.hides(m) {
		p.Bug = m
		*p = b.finished(*p)
	}
}

// untaken lists a file's bugs that are left, as a person would write them.
func (b *Builder) untaken(name string) []mutant.Mutant {
	if _, listed := b.mutants[name]; !listed {
		b.mutants[name] = nil
		f := b.Parse(name)
		for _, plain := range shuffled(b.random, b.Mutants(name)) {
			if m, written := natural.Of(f, plain); written {
				b.mutants[name], b.plain[place{name, m.Edit}] = append(b.mutants[name], m), plain
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(b.mutants[name]), func(m mutant.Mutant) bool { return b.taken[place{m.File, m.Edit}] })
}

var emptyValue = regexp.MustCompile(`^ ?(nil|None|NULL|null|undefined|0|"")$`)

// glaring reports a rule's bug that few would write, and so would flatter any reviewer: a result that is thrown away.
func glaring(m mutant.Mutant) bool {
	return m.Rule == "return-value" && emptyValue.MatchString(m.Replacement)
}

func operatorOf(m mutant.Mutant) string { return cmp.Or(m.Rule, string(m.Type)) }

// best is the first candidate that fits, among those of the operator that has been used least.
func (b *Builder) best(candidates []mutant.Mutant, fits func(mutant.Mutant) bool) (mutant.Mutant, bool) {
	slices.SortStableFunc(candidates, func(x, y mutant.Mutant) int { return b.operators[operatorOf(x)] - b.operators[operatorOf(y)] })
	if i := slices.IndexFunc(candidates, fits); i >= 0 {
		return candidates[i], true
	}
	return mutant.Mutant{}, false
}

func (b *Builder) take(m mutant.Mutant, group string) {
	b.taken[place{m.File, m.Edit}] = true
	b.operators[operatorOf(m)]++
	b.groups[group]++
}

// control finds a harmless edit of a bug's function that has not been used, or nil. A third of the
// controls at most are of comments, so that most stay rewrites even if the tests reject some.
func (b *Builder) control(f *syntax.File, m mutant.Mutant) *mutant.Mutant {
	var candidates []mutant.Mutant
	for _, c := range Harmless(f, functionOf(f, m)) {
		if !b.taken[place{c.File, c.Edit}] && (c.Rule != Reworded || 2*(b.comments+1) <= b.rewrites || !f.Exact()) {
			candidates = append(candidates, c)
		}
	}
	// Bugs are small, so a large control would be known by its size.
	const smallLines = 4
	size := func(c mutant.Mutant) int { return strings.Count(c.Original, "\n") }
	slices.SortStableFunc(candidates, func(x, y mutant.Mutant) int { return size(x) - size(y) })
	large := len(candidates) > 0 && size(candidates[0]) >= smallLines
	if c, found := b.best(candidates, func(c mutant.Mutant) bool { return large || size(c) < smallLines }); found {
		return &c
	}
	return nil
}

func (b *Builder) takeControl(c *mutant.Mutant) *mutant.Mutant {
	if c == nil {
		return nil
	} else if b.take(*c, ""); c.Rule == Reworded {
		b.comments++
	} else {
		b.rewrites++
	}
	return c
}

// functionOf is the whole lines of the declaration around a bug.
func functionOf(f *syntax.File, m mutant.Mutant) syntax.Span {
	start, end := m.Changed()
	if m.Original == "" {
		start, _ = mutant.LineOffset(f.Src, m.Line)
	} else if m.Replacement == "" || m.Rule == undoneFix {
		start, end = m.Offset, m.Offset+len(strings.TrimRight(m.Original, " \t\r\n"))
	}
	start += len(f.Src[start:]) - len(bytes.TrimLeft(f.Src[start:], " \t\r\n"))
	span := f.Declaration(start)
	span.End = max(span.End, f.Declaration(max(start, end-1)).End)
	if m.Original != "" {
		span = f.WholeLines(syntax.Span{Start: min(span.Start, m.Offset), End: max(span.End, m.End())})
	}
	return span
}

func groupOf(f *syntax.File, m mutant.Mutant) string {
	line, _ := f.Position(functionOf(f, m).Start)
	return fmt.Sprintf("%s:%d", f.Path, line)
}
