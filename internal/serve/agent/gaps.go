package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cerebrum/internal/git"
	"cerebrum/internal/mutant"
	"cerebrum/internal/project"
	"cerebrum/internal/report"
	"cerebrum/internal/run"
	"cerebrum/internal/store"
	"cerebrum/internal/words"
)

const checkChangeHelp = `Find what the tests miss in the code that has changed: the uncommitted edits, and the commits of this branch. Call it after you change code, and again once prove_tests has seen your new tests.
It plants small bugs on the changed lines, in a copy of the project, and runs the tests on each. It returns the gaps, each a group of bugs that no test noticed, with the cause and the test file to add to, and the changed lines that no test runs.
The tests must pass first. The first call takes longest; later ones test only what an edit can affect.`

const listGapsHelp = `Find what the tests miss in a file, a directory or a function, changed or not, best gap first. Or, given a gap's id, list all of its bugs without running anything.`

const defaultSeconds = 300

type checkChangeInput struct {
	Base       string `json:"base,omitempty" jsonschema:"The branch or commit from which the change starts. HEAD means only uncommitted edits. The default is the main branch."`
	MaxSeconds int    `json:"max_seconds,omitempty" jsonschema:"Stop after this time with what is found so far. The default is 300."`
	Paging
}

type listGapsInput struct {
	Path       string `json:"path,omitempty" jsonschema:"From the project's root: DIRECTORY, FILE, FILE:LINE or FILE:FUNCTION. The default is the whole project."`
	Gap        string `json:"gap,omitempty" jsonschema:"The id of a gap from an earlier answer, in place of a path."`
	MaxSeconds int    `json:"max_seconds,omitempty" jsonschema:"Stop after this time with what is found so far. The default is 300."`
	Paging
}

func (s *server) checkChange(ctx context.Context, c call, in checkChangeInput) (answer, error) {
	if in.Base == "" {
		in.Base = c.project.Repo.Trunk(ctx)
	}
	span, err := git.ParseRange(in.Base)
	if err != nil || span.To != "" {
		return answer{}, fmt.Errorf("base is %.80q; give one branch or commit, such as main or HEAD", in.Base)
	}
	c.options.Scope.Diff = &span
	return s.findGaps(ctx, c, "the change since "+in.Base, in.MaxSeconds)
}

func (s *server) listGaps(ctx context.Context, c call, in listGapsInput) (answer, error) {
	if in.Gap != "" {
		return bugsOf(c.project, in.Gap)
	}
	if in.Path != "" {
		path, err := inside(c.project, in.Path)
		if err != nil {
			return answer{}, err
		}
		c.options.Scope.Paths = []string{filepath.Join(c.project.Config.Root, path)}
	}
	return s.findGaps(ctx, c, cmp.Or(in.Path, "the project"), in.MaxSeconds)
}

// inside gives a path from the project's root.
func inside(p *project.Project, path string) (string, error) {
	rel := path
	if filepath.IsAbs(path) {
		rel, _ = filepath.Rel(p.Config.Root, path) // Both are absolute.
	}
	if !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%.200q is outside the project; give a path below %s", path, p.Config.Root)
	}
	return filepath.ToSlash(filepath.Clean(rel)), nil
}

func bugsOf(p *project.Project, id string) (a answer, err error) {
	found, err := p.Store().FindAll([]string{id})
	if err != nil {
		return a, fmt.Errorf("%w; take an id from the last answer of check_change or list_gaps", err)
	}
	for _, f := range found {
		a.Bugs = append(a.Bugs, bugOf(f.Record))
	}
	a.Summary, a.Next = fmt.Sprintf("%s in %s that no test noticed.", words.Count(len(found), "bug"), found[0].File), writeTests
	return a, nil
}

const writeTests = "Write tests that pass now and would fail with these bugs, then call prove_tests. " +
	"If no input can tell a bug from the original, dismiss it in a shell: `cerebrum accept ID... --reason TEXT`."

func (s *server) findGaps(ctx context.Context, c call, what string, seconds int) (a answer, err error) {
	session, err := s.take(ctx, c)
	if err != nil {
		return a, err
	}
	result, err := run.In(ctx, session, run.Options{MaxTime: time.Duration(cmp.Or(max(0, seconds), defaultSeconds)) * time.Second}, run.Anew)
	if err != nil {
		return a, errors.New(strings.Replace(advice(err), "--max-time", "max_seconds", 1))
	}
	key := c.tool + " " + what
	for _, id := range s.replaced[key] {
		err = errors.Join(err, c.project.Store().DropRun(id))
	}
	s.replaced[key] = result.Command.RunIDs
	accepted, failure := session.View.Accepted()
	if err = errors.Join(err, failure); err != nil {
		return a, err
	}
	runs, err := report.Load(c.project.Store(), result.Runs, accepted)
	a = gapsAnswer(c.tool, what, runs, result.Command.Unread)
	if ignores := slices.DeleteFunc(result.Command.Exemptions.Added, func(e store.Exemption) bool { return e.ID != "" }); len(ignores) > 0 {
		a.Summary += fmt.Sprintf(" The change adds %s, under which nothing is checked.", words.Count(len(ignores), "ignore comment"))
	}
	if a.Done && len(s.tried) > 0 {
		a.Next = fmt.Sprintf("The built-in rules find nothing more, but no test is proved for %s from try_mutants. Write one, then call prove_tests.", words.Count(len(s.tried), "bug"))
	}
	return a, err
}

func gapsAnswer(tool, what string, runs []report.Run, unread []store.Omission) (a answer) {
	open, survivors := report.OpenGaps(runs...)
	for _, g := range open {
		a.Gaps = append(a.Gaps, gapOf(g))
	}
	for _, o := range unread {
		a.Unread = append(a.Unread, clipped(words.OneLine(o.File+": "+o.Reason), longestText))
	}
	var tally mutant.Tally
	var uncovered []store.Line
	finished := true
	for _, r := range runs {
		tally.Killed, tally.Survived, tally.Error = tally.Killed+r.Caught(), tally.Survived+r.Survived, tally.Error+r.Error+r.Flaky
		uncovered, finished = append(uncovered, r.Uncovered...), finished && r.Complete
	}
	a.Uncovered = byFile(uncovered)
	a.Summary = fmt.Sprintf("%s in %s. The tests caught %d of %s", words.Count(len(open), "gap"), what, tally.Killed, words.Count(tally.Killed+tally.Survived, "planted bug"))
	if accepted := tally.Survived - survivors; accepted > 0 {
		a.Summary += fmt.Sprintf(", and the project has accepted %d more", accepted)
	}
	if a.Summary += "."; uncovered != nil {
		a.Summary = fmt.Sprintf("No test runs %s, so no bug was planted there. Elsewhere: %s", words.Count(len(uncovered), "line"), a.Summary)
	}
	switch {
	case !finished:
		a.Summary, a.Next = a.Summary+" The time ran out before the rest.", "Call "+tool+" again in the same way, which carries on from here."
	case len(open) > 0:
		a.Next = writeTests
	case uncovered != nil:
		a.Next = "Write tests that run the uncovered lines and check what they do, then call prove_tests."
	case tally.Error > 0:
		a.Next = fmt.Sprintf("%s got no verdict that can be trusted, which flaky tests cause. Mend those, then call %s again.", words.Count(tally.Error, "bug"), tool)
	case len(unread) > 0:
		a.Next = "The source under unread was not checked, so review its tests yourself."
	case tally.Killed+tally.Survived == 0:
		a.Done, a.Summary = true, "There is no code to plant a bug in, in "+what+"."
		a.Next = "If you expected some, call check_change with an earlier base, or list_gaps with a path."
	default:
		a.Done, a.Next = true, "Nothing is left to mend. To go further, call try_mutants with subtler bugs of your own."
	}
	return a
}

func byFile(lines []store.Line) (all []string) {
	numbers := map[string][]string{}
	for _, l := range lines {
		numbers[l.File] = append(numbers[l.File], strconv.Itoa(l.Line))
	}
	for _, file := range slices.Sorted(maps.Keys(numbers)) {
		all = append(all, file+": "+mutant.Some(numbers[file], 40))
	}
	return all
}
