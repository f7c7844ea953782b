// Command edits measures what Cerebrum costs after an edit, beside the project's plain test command:
//
//	go run ./bench/edits -suite 'go test -count=1 ./...' replay DIR
//	go run ./bench/edits -suite 'go test -count=1 ./...' -patch ten-lines.diff diff DIR
//	go run ./bench/edits -suite 'pytest -q' -patch new-test.diff -file 'pytest -q tests/test_tax.py' close DIR
//	go run ./bench/edits -suite 'pytest -q' -commits 10 fixes DIR
//
// The last is about findings and not time: it replays past bug fixes without their regression tests.
// It works in a copy of DIR, which must be a git checkout with its dependencies installed.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cerebrum/bench/internal/subject"
	_ "cerebrum/internal/lang/all"
	"cerebrum/internal/proc"
)

var (
	cerebrum = flag.String("cerebrum", "bin/cerebrum", "the program to measure")
	suite    = flag.String("suite", "", "the plain command that runs all tests")
	commits  = flag.Int("commits", 30, "replay: how many commits, up to the one that is checked out; fixes: how many at most")
	install  = flag.String("install", "", "replay: a command that brings the dependencies up to date after each commit")
	patch    = flag.String("patch", "", "diff: a change to the source; close: a test that closes a survivor")
	file     = flag.String("file", "", "close: the plain command that runs that test's file")
	runs     = flag.Int("runs", 3, "diff and close: how many runs each figure is the median of")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	measure := map[string]func(checkout) error{"replay": replay, "diff": smallDiff, "close": closeOne, "fixes": fixes}[flag.Arg(0)]
	if measure == nil || flag.NArg() != 2 || *suite == "" {
		log.Fatal("usage: edits -suite COMMAND [flags] replay|diff|close|fixes DIR")
	}
	if err := inCopy(flag.Arg(1), measure); err != nil {
		log.Fatal(err)
	}
}

// checkout is a copy of a project, with a pool of its own.
type checkout struct{ dir, pool string }

func inCopy(dir string, measure func(checkout) error) (err error) {
	top, err := os.MkdirTemp("", "cerebrum-edits-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(top)) }()
	for _, path := range []*string{cerebrum, patch, &dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	c := checkout{filepath.Join(top, filepath.Base(dir)), filepath.Join(top, "cache")}
	if err := errors.Join(os.CopyFS(c.dir, os.DirFS(dir)), os.RemoveAll(c.store())); err != nil {
		return err
	}
	return measure(c)
}

func (c checkout) store() string { return filepath.Join(c.dir, ".cerebrum") }

func (c checkout) env() map[string]string { return map[string]string{"CEREBRUM_CACHE_DIR": c.pool} }

func (c checkout) run(args ...string) (proc.Result, error) { return subject.Run(c.dir, args, c.env()) }

// time runs a command line.
func (c checkout) time(line string) (time.Duration, error) {
	res, err := c.run("sh", "-c", line)
	return res.Duration, err
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func against(took, plain []time.Duration) string {
	return fmt.Sprintf("%.2f s, %.1f times %.2f s", median(took).Seconds(), float64(median(took))/float64(median(plain)), median(plain).Seconds())
}
