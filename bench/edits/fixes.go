package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"

	"cerebrum/internal/mutant"
	"cerebrum/internal/preset"
	"cerebrum/internal/store"
)

// fix is a commit that changes both source and tests.
type fix struct {
	hash, subject string
	tests, others []string
}

// mostFixed is the most files other than tests that one fix changes.
const mostFixed = 3

// candidates lists the commits that speak of a fix, newest first.
func (c checkout) candidates() (all []fix, err error) {
	listed, err := c.run("git", "log", "--no-merges", "--no-renames", "-i", "-E", `--grep=\b(fix(e[sd])?|bug)\b`, "--format=%x00%H %s", "--name-only")
	for _, commit := range strings.Split(string(listed.Stdout), "\x00")[1:] {
		head, names, _ := strings.Cut(commit, "\n")
		var f fix
		f.hash, f.subject, _ = strings.Cut(head, " ")
		for name := range strings.FieldsSeq(names) {
			if preset.IsTest(name) {
				f.tests = append(f.tests, name)
			} else {
				f.others = append(f.others, name)
			}
		}
		if f.tests != nil && f.others != nil && len(f.others) <= mostFixed {
			all = append(all, f)
		}
	}
	return all, err
}

// with checks a fix out, with some of its files as they were before it.
func (c checkout) with(f fix, earlier []string) error {
	err := c.moveTo(f.hash)
	if err == nil && earlier != nil {
		_, err = c.run(slices.Concat([]string{"git", "restore", "--source", f.hash + "^", "--staged", "--worktree", "--"}, earlier)...)
	}
	return err
}

func (c checkout) passes(f fix, earlier []string) bool {
	err := c.with(f, earlier)
	if err == nil {
		_, err = c.time(*suite)
	}
	return err == nil
}

// fixes replays past bug fixes without their regression tests, and counts those for which the gate shows what those tests check.
func fixes(c checkout) error {
	all, err := c.candidates()
	if err != nil {
		return err
	}
	counts, replayed := map[string]int{}, 0
	for _, f := range all {
		// Its tests must fail without it, and the earlier tests must pass with it.
		if replayed == *commits || !c.passes(f, nil) || c.passes(f, f.others) || !c.passes(f, f.tests) {
			continue
		}
		result, err := c.gate(f)
		if err != nil {
			log.Printf("%.7s: %v", f.hash, err)
			result = "missed: the run failed"
		}
		log.Printf("%.7s %s: %s", f.hash, strconv.Quote(f.subject), result)
		counts[result]++
		replayed++
	}
	fmt.Printf("%d fixes: %s\n", replayed, store.Causes(counts))
	return nil
}

// gate runs on a fix whose tests are withheld, and then rechecks its survivors with them.
func (c checkout) gate(f fix) (string, error) {
	res, err := c.run(*cerebrum, "run", "--json", "--diff", f.hash+"^")
	var report struct{ Runs []store.Run }
	if err := errors.Join(err, json.Unmarshal(res.Stdout, &report)); err != nil {
		return "", err
	}
	var recheck struct{ Mutants []mutant.Record }
	if slices.ContainsFunc(report.Runs, func(r store.Run) bool { return r.Survived > 0 }) {
		if err := c.with(f, nil); err != nil {
			return "", err
		}
		res, failure := c.run(*cerebrum, "recheck", "--json") // It exits with 3 if one still survives.
		if err := json.Unmarshal(res.Stdout, &recheck); err != nil {
			return "", errors.Join(failure, err)
		}
	}
	switch {
	case slices.ContainsFunc(recheck.Mutants, func(r mutant.Record) bool { return r.Status.Caught() }):
		return "found by a survivor", nil
	case slices.ContainsFunc(report.Runs, func(r store.Run) bool { return len(r.Uncovered) > 0 }):
		return "found by an untested line", nil
	}
	return "missed", nil
}
