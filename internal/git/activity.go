package git

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// Touch is what one commit did to one file.
type Touch struct {
	// Age counts the later commits that touched any of the files, and Fix is set if the subject speaks of a bug.
	Age     int
	Fix     bool
	Subject string
	// Hunks are the changed lines, with the headers in which git names what is around them.
	Hunks string
}

var fixWords = regexp.MustCompile(`(?i)\b(fix(e[sd]|ing)?|bugs?|regression|crash|panic)\b`)

// IsFix reports whether a commit's subject speaks of a bug.
func IsFix(subject string) bool { return fixWords.MatchString(subject) }

// Activity gives, by path, what HEAD's last n commits did to some files. It is empty where that cannot be read.
func (r Repo) Activity(ctx context.Context, n int, paths []string) map[string][]Touch {
	touches := map[string][]Touch{}
	if r.Plain {
		return touches
	}
	hashes, err := r.run(ctx, nil, nil, "rev-list", "--min-parents=1", "--max-parents=1", "--max-count="+strconv.Itoa(n), "HEAD", "--")
	if err != nil {
		return touches
	}
	args := []string{"diff-tree", "--stdin", "--patch", "--unified=0", "--no-renames", "--format=%x00%s", "--"}
	for _, path := range paths {
		args = append(args, ":(top,literal)"+path)
	}
	out, _ := r.run(ctx, nil, hashes, args...) // A partial clone may lack the objects.
	for age, commit := range strings.Split(string(out), "\x00")[1:] {
		subject, patch, _ := strings.Cut(commit, "\n")
		for _, file := range strings.Split(patch, "\n+++ b/")[1:] {
			path, hunks, _ := strings.Cut(file, "\n")
			touches[strings.TrimSpace(path)] = append(touches[strings.TrimSpace(path)], Touch{age, IsFix(subject), subject, hunks})
		}
	}
	return touches
}
