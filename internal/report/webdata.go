package report

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/syntax"
	"cerebrum/internal/words"
)

// trendRuns is how many runs the chart shows.
const trendRuns = 30

// webReport is the data of the HTML report; web/data.js has the same shapes. The page reads the index
// at once, and a file's details only when they are shown.
type webReport struct {
	Index   webIndex
	Details []webDetails

	// files and survivors give indexes, by path and by id.
	files, survivors map[string]int
	sources          map[int]store.Source
}

type webIndex struct {
	Project string      `json:"project"`
	Self    string      `json:"self"`
	Empty   string      `json:"empty"`
	Gate    *store.Gate `json:"gate"`
	Notices []notice    `json:"notices"`
	Runs    []webRun    `json:"runs"`
	Files   []webFile   `json:"files"`
	Mutants []webMutant `json:"mutants"`
	Gaps    []webGap    `json:"gaps"`
}

// webGap is an open gap.
type webGap struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
	Remedy  string `json:"remedy"`
	// Members holds the indexes into Mutants of those that want a test, the example's first.
	Members []int `json:"members"`
}

type webRun struct {
	store.Run
	Change   string     `json:"change"`
	Turnover string     `json:"turnover"`
	Trend    []webPoint `json:"trend"`
}

type webPoint struct {
	When     string      `json:"when"`
	Score    *float64    `json:"score"`
	Interval *[2]float64 `json:"interval"`
	Weighted *float64    `json:"weighted"`
	Coverage *float64    `json:"coverage"`
}

type webFile struct {
	Path         string `json:"path"`
	Covered      int    `json:"covered"`
	Instrumented int    `json:"instrumented"`
}

type webMutant struct {
	ID       string `json:"id"`
	File     int    `json:"file"`
	Line     int    `json:"line"`
	Status   string `json:"status"`
	Severity string `json:"severity"`
	Operator string `json:"operator"`
	Why      string `json:"why"`
	// Streak is 0 unless it survives. Tag is "accepted", "probably equivalent", "earlier run" or "".
	Streak int    `json:"streak,omitempty"`
	Tag    string `json:"tag,omitempty"`
	// At is its place among its file's details.
	At int `json:"at"`
}

type webDetails struct {
	// Parts are a class and a text by turns. They are nil if the source is not known.
	Parts    []string    `json:"parts"`
	Coverage string      `json:"coverage"`
	Mutants  []webDetail `json:"mutants"`
	// Tests holds each different list of covering tests once.
	Tests []string `json:"tests"`
}

type webDetail struct {
	Diff     string        `json:"diff"`
	Reason   string        `json:"reason,omitempty"`
	Cause    string        `json:"cause,omitempty"`
	Function string        `json:"function,omitempty"`
	KilledBy string        `json:"killedBy,omitempty"`
	Tests    int           `json:"tests"`
	Test     string        `json:"test,omitempty"`
	Proof    *mutant.Proof `json:"proof,omitempty"`
	Accepted string        `json:"accepted,omitempty"`
}

// HTML is one page that needs no other file and no network.
func (rs Results) HTML() ([]byte, error) {
	w := &webReport{files: map[string]int{}, sources: map[int]store.Source{}, survivors: map[string]int{}}
	w.Index = webIndex{
		Project: cmp.Or(rs.Project, "Project"), Self: rs.Self, Empty: rs.nothing(), Notices: append(rs.hunts(), rs.notices()...),
		Runs: []webRun{}, Files: []webFile{}, Mutants: []webMutant{}, Gaps: []webGap{},
	}
	if rs.Command != nil {
		w.Index.Gate = rs.Command.Gate
	}
	for _, r := range rs.Runs {
		if err := w.add(rs, r); err != nil {
			return nil, err
		}
	}
	open, _ := OpenGaps(rs.Runs...)
	for _, gap := range open {
		shown := webGap{ID: gap.ID, Summary: words.OneLine(gap.Summary), Advice: words.OneLine(advice(gap)), Remedy: words.OneLine(gap.Remedy)}
		for _, id := range gap.Survivors[:gap.Open] {
			shown.Members = append(shown.Members, w.survivors[id])
		}
		w.Index.Gaps = append(w.Index.Gaps, shown)
	}
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range w.sources {
		g.Go(func() error {
			w.Details[i].Parts, w.Details[i].Coverage = coloured(w.Index.Files[i].Path, source.Text), source.Coverage
			return nil
		})
	}
	_ = g.Wait()
	return renderPage("report.tmpl", w.Index.Project+": mutation testing", w, true)
}

func (w *webReport) file(path string) int {
	if _, listed := w.files[path]; !listed {
		w.files[path] = len(w.Index.Files)
		w.Index.Files, w.Details = append(w.Index.Files, webFile{Path: path}), append(w.Details, webDetails{Mutants: []webDetail{}})
	}
	return w.files[path]
}

func (w *webReport) add(rs Results, r Run) error {
	run := webRun{Run: r.Run, Turnover: r.turnover()}
	if r.Change != nil {
		run.Change = r.Change.String()
	}
	for _, past := range slices.Backward(append([]store.Run{r.Run}, r.Alike[:min(len(r.Alike), trendRuns-1)]...)) {
		run.Trend = append(run.Trend, webPoint{past.StartedAt, past.EstimatedScore, past.Interval, past.WeightedScore, past.Coverage})
	}
	w.Index.Runs = append(w.Index.Runs, run)
	rows, err := rs.Store.Files(r.ID)
	if err != nil {
		return err
	}
	sources, err := rs.sources(r)
	for _, row := range rows {
		// Of a run of a part, the other files would only seem to be free of survivors.
		if _, shown := sources[row.File]; shown || r.Strategy != "changed" && r.Paths == nil {
			f := &w.Index.Files[w.file(row.File)]
			f.Covered, f.Instrumented = row.CoveredLines, row.InstrumentedLines
		}
	}
	for _, path := range slices.Sorted(maps.Keys(sources)) {
		w.sources[w.file(path)] = sources[path]
	}
	for _, s := range r.Survivors {
		w.survivors[s.ID] = len(w.Index.Mutants)
		w.mutant(s, []string{"", "accepted", "probably equivalent"}[s.rank()])
	}
	for _, record := range r.Records {
		if record.Status != mutant.Survived {
			w.mutant(Survivor{Record: record}, "")
		}
	}
	for _, e := range r.beside(store.Persisting) {
		w.mutant(Survivor{Record: e.Record, Streak: e.Streak}, "earlier run")
	}
	return err
}

func (w *webReport) mutant(s Survivor, tag string) {
	file := w.file(s.File)
	d := &w.Details[file]
	tests := slices.Index(d.Tests, s.CoveringTests)
	if tests < 0 {
		tests, d.Tests = len(d.Tests), append(d.Tests, s.CoveringTests)
	}
	w.Index.Mutants = append(w.Index.Mutants, webMutant{
		ID: s.ID, File: file, Line: s.Line, Status: string(s.Status), Severity: string(s.Severity), Operator: operator(s.Record),
		Why: words.OneLine(s.Rationale), Streak: s.Streak, Tag: tag, At: len(d.Mutants),
	})
	d.Mutants = append(d.Mutants, webDetail{strings.Join(body(s.Readable()), "\n"), words.Plain(s.Reason), words.OneLine(whyText(s.Record)), words.OneLine(s.Function), words.OneLine(s.KilledBy), tests, words.Plain(s.SuggestedTest), s.Proof, s.Accepted})
}

func coloured(path string, src []byte) []string {
	src = []byte(words.Plain(mutant.Text(src)))
	parts, done := []string{}, 0
	for _, c := range syntax.Highlight(path, src) {
		if c.Start > done {
			parts = append(parts, "", string(src[done:c.Start]))
		}
		parts, done = append(parts, c.Class[:2], string(src[c.Start:c.End])), c.End
	}
	return append(parts, "", string(src[done:]))
}

func (rs Results) hunts() []notice {
	if slices.ContainsFunc(rs.Runs, func(r Run) bool { return r.Hunt }) {
		return []notice{{huntNote, []string{}}}
	}
	return []notice{}
}
