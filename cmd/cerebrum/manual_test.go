//go:build unix

package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// TestManual follows the pages that walk a newcomer through the program.
func TestManual(t *testing.T) { runScripts(t, "manual") }

var (
	fenced    = regexp.MustCompile("(?s)```(console|go)\n(.*?)```")
	addedTo   = regexp.MustCompile(`^// Add to (\S+)\n`)
	differing = regexp.MustCompile(`run \S+, seed \d+, [\d.]+s`)
)

// follows PAGE does what a page says. It appends each Go block that starts with "// Add to FILE", and runs each command of a
// console block, whose standard output must be what stands below it. There a line "..." stands for any lines.
func follows(ts *script, args []string) {
	ran := 0
	for _, block := range fenced.FindAllStringSubmatch(ts.ReadFile(args[0]), -1) {
		if to := addedTo.FindStringSubmatch(block[2]); to != nil {
			ts.Check(os.WriteFile(ts.MkAbs(to[1]), []byte(ts.ReadFile(to[1])+"\n"+block[2][len(to[0]):]), 0o644))
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step+"\n", "\n")
			ts.Check(ts.Exec("sh", "-c", command))
			got := strings.TrimSpace(differing.ReplaceAllString(ts.ReadFile("stdout"), "")) + "\n"
			want := regexp.QuoteMeta(strings.TrimSpace(differing.ReplaceAllString(shown, "")) + "\n")
			if !regexp.MustCompile(`(?s)^` + strings.ReplaceAll(want, `\.\.\.`+"\n", `.*`) + `$`).MatchString(got) {
				ts.Fatalf("`%s` printed\n%s\nand the page shows\n%s", command, got, shown)
			}
			ran++
		}
	}
	if ran == 0 {
		ts.Fatalf("the page has no command")
	}
}
