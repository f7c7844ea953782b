// Leaks measures whether a grade's bugs can be told from its controls without understanding the code. It builds the cases of
// some projects, and tries on each a classifier that was trained on the others. 50% is chance.
//
//	go run ./bench/leaks [-cerebrum PROGRAM] [-kind commit] [-cases 100] DIR DIR DIR...
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"cerebrum/bench/internal/subject"
	"strings"
)

var (
	cerebrum = flag.String("cerebrum", "cerebrum", "the program to measure")
	kind     = flag.String("kind", "commit", "the kind of case")
	cases    = flag.Int("cases", 100, "how many bugs each project gives")
)

func main() {
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("name the directories of two or more projects in one language")
	}
	var projects [][]example
	for _, dir := range flag.Args() {
		examples, err := build(dir)
		if err != nil {
			log.Fatalf("%s: %v", dir, err)
		}
		projects = append(projects, examples)
	}
	mean := 0.0
	for i, own := range projects {
		trained := train(slices.Concat(slices.Delete(slices.Clone(projects), i, i+1)...))
		mean += trained.accuracy(own) / float64(len(projects))
		fmt.Printf("  tried on %s: %.1f%%; it went by %q\n", filepath.Base(flag.Arg(i)), 100*trained.accuracy(own), trained.tells(4))
	}
	fmt.Printf("mean %.1f%%\n", 100*mean)
}

// build takes each diff as a reviewer gets it, and its label from the stored grade.
func build(dir string) (examples []example, err error) {
	scratch, err := os.MkdirTemp("", "leaks-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	res, err := subject.Run(dir, []string{*cerebrum, "grade", "--operator", "builtin", "--no-tests", "--seed", "1", "--kind", *kind, "--cases", strconv.Itoa(*cases), "--export", scratch, "--json"}, nil)
	if err != nil {
		return nil, err
	}
	var result struct {
		ID    string `json:"grade_id"`
		Cases json.RawMessage
	}
	var stored struct {
		Cases []struct {
			Case string
			Bug  bool
		}
	}
	if err := json.Unmarshal(res.Stdout, &result); err != nil {
		return nil, err
	}
	labels, err := os.ReadFile(filepath.Join(dir, ".cerebrum", "grades", result.ID, "cases.json"))
	if err = errors.Join(err, json.Unmarshal(labels, &stored)); err != nil {
		return nil, err
	}
	fmt.Printf("%s: %s\n", filepath.Base(dir), strings.Join(strings.Fields(string(result.Cases)), " "))
	for _, c := range stored.Cases {
		diff, err := os.ReadFile(filepath.Join(scratch, c.Case+".diff"))
		if err != nil {
			return nil, err
		}
		examples = append(examples, example{features(string(diff)), c.Bug})
	}
	return examples, nil
}
