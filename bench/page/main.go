// Command page times how long Chromium takes to open a large HTML report, beside a small one:
//
//	go run ./bench/page
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/report"
	"cerebrum/internal/store"
)

const (
	mutantsEach = 20
	runs        = 3
)

func main() {
	log.SetFlags(0)
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() (err error) {
	dir, err := os.MkdirTemp("", "cerebrum-page-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	fmt.Println("| Files | Mutants | Page | Written in | Chromium starts and shows it in |\n|--:|--:|--:|--:|--:|")
	for _, files := range []int{1, 1000} {
		results, err := generate(store.At(filepath.Join(dir, fmt.Sprint(files))), files)
		if err != nil {
			return err
		}
		began := time.Now()
		page, err := results.HTML()
		written, file := time.Since(began), filepath.Join(dir, "report.html")
		if err = errors.Join(err, os.WriteFile(file, page, 0o644)); err != nil {
			return err
		}
		shown, err := open(dir, file)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %d | %.1f MB | %.1f s | %.2f s |\n", files, files*mutantsEach, float64(len(page))/1e6, written.Seconds(), shown.Seconds())
	}
	return nil
}

// generate stores a run on files of 200 lines, in which one mutant in four survives.
func generate(s store.Store, files int) (report.Results, error) {
	const function = "// Total%d is the price of an order, in cents.\nfunc Total%[1]d(price, count int) int {\n\ttotal := price * count\n" +
		"\tif count >= %[1]d {\n\t\ttotal -= total / 10\n\t}\n\tlog.Printf(\"total %%d\", total)\n\treturn total\n}\n\n"
	var records []mutant.Record
	var rows []store.FileRow
	sources := map[string]store.Source{}
	for n := range files {
		name := fmt.Sprintf("shop/part%d/price%d.go", n/30, n)
		var src []byte
		for i := range mutantsEach {
			src = fmt.Appendf(src, function, n*mutantsEach+i)
		}
		for at := 0; bytes.Contains(src[at:], []byte(">=")); at += 2 {
			at += bytes.Index(src[at:], []byte(">="))
			m := mutant.Mutant{Edit: mutant.NewEdit(src, at, at+2, ">"), File: name, Severity: mutant.Medium, Rule: "boundary-shift", Rationale: "An order of just that size pays in full."}
			m.ID = m.Edit.ID(name, src)
			status := []mutant.Status{mutant.Survived, mutant.Killed, mutant.Killed, mutant.Killed}[len(records)%4]
			records = append(records, m.Propose(src).Judged(mutant.Verdict{Status: status, CoveringTests: "TestTotal, TestOrder"}))
		}
		sources[name], rows = store.Source{Text: src, Coverage: strings.Repeat("..cccuccc.", mutantsEach)}, append(rows, store.FileRow{File: name, CoveredLines: 120, InstrumentedLines: 140})
	}
	run := store.NewRun("shop")
	run.Score, run.Complete = mutant.NewScore(records, nil), true
	journal, err := s.Begin(run)
	if err != nil {
		return report.Results{}, err
	}
	if err := errors.Join(journal.SaveSources(sources), journal.Finish(run, records, nil, rows)); err != nil {
		return report.Results{}, err
	}
	loaded, err := report.Load(s, []store.Run{run}, nil)
	return report.Results{Runs: loaded, Store: s}, err
}

// open gives the median time of a whole process that ends with a picture of the first screen.
func open(dir, file string) (time.Duration, error) {
	args := []string{
		"chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + filepath.Join(dir, "profile"), "--screenshot=" + filepath.Join(dir, "first.png"), "file://" + file,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var times []time.Duration
	for range runs {
		res, err := proc.Run(context.Background(), proc.Cmd{Args: args, Dir: dir, Env: proc.Environ().List(), Timeout: time.Minute})
		if err != nil || !res.OK() {
			return 0, errors.Join(fmt.Errorf("chromium failed: %s", res.Output), err)
		}
		times = append(times, res.Duration)
	}
	slices.Sort(times)
	return times[runs/2], nil
}
