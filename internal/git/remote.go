package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Remote is one of a clone's remotes.
type Remote struct {
	Repo
	Name string
	// Place is its URL without scheme, user, port or ".git", which clones over SSH and HTTPS share.
	Place string
}

// Remote finds the named one, or with "" origin or else the only one.
func (r Repo) Remote(ctx context.Context, name string) (Remote, error) {
	if r.Plain {
		return Remote{}, fmt.Errorf("%s is not in a git repository, and a fleet gets its code from one", r.Root)
	}
	out, err := r.line(ctx, "remote")
	if err != nil {
		return Remote{}, err
	}
	names := strings.Fields(out)
	if name == "" && len(names) == 1 {
		name = names[0]
	} else if name == "" {
		name = "origin"
	}
	if !slices.Contains(names, name) {
		return Remote{}, fmt.Errorf("this clone has no remote named %q, and a fleet gets its code from one; add it, or name another with --remote", name)
	}
	address, err := r.line(ctx, "config", "--get", "remote."+name+".url")
	return Remote{r, name, place(r.Root, address)}, err
}

var scpLike = regexp.MustCompile(`^(?:[^/@]+@)?([^/:]{2,}):(.*)$`)

func place(root, address string) string {
	host, dir := "", address
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		host, dir = u.Hostname(), u.Path
	} else if m := scpLike.FindStringSubmatch(address); m != nil {
		host, dir = m[1], m[2]
	} else if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	if resolved, err := filepath.EvalSymlinks(dir); host == "" && err == nil {
		dir = resolved
	}
	return strings.ToLower(host) + "/" + strings.Trim(strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(dir), "/"), ".git"), "/")
}

// Has reports whether a commit has been pushed. It asks the remote only if the clone does not know.
func (r Remote) Has(ctx context.Context, commit string) (bool, error) {
	if refs, err := r.line(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/remotes/"+r.Name+"/"); refs != "" || err != nil {
		return refs != "", err
	}
	listing, err := r.line(ctx, "ls-remote", "--end-of-options", r.Name)
	if err != nil {
		return false, err
	}
	request := commit + "\n"
	for line := range strings.Lines(listing) {
		tip, _, _ := strings.Cut(line, "\t")
		request += "^" + tip + "\n"
	}
	beyond, err := r.run(ctx, nil, []byte(request), "rev-list", "--max-count=1", "--ignore-missing", "--stdin")
	return len(beyond) == 0, err
}

var fullHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Fetch adds a commit's objects to the clone, and changes no ref and no file.
func (r Remote) Fetch(ctx context.Context, commit string) error {
	if !fullHash.MatchString(commit) {
		return fmt.Errorf("%q is not a commit's hash", commit)
	}
	_, err := r.run(ctx, nil, nil, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
		"--no-recurse-submodules", "--refmap=", "--end-of-options", r.Name, commit)
	if failed := new(exitError); errors.As(err, &failed) {
		return fmt.Errorf("commit %.10s cannot be fetched from %s: %s", commit, r.Name, userInURL.ReplaceAllString(failed.output, "://"))
	}
	return err
}

var userInURL = regexp.MustCompile(`://[^/@\s]+@`)

// Uncommitted lists the tracked files that differ from HEAD. Only `status` compares content through
// the user's filters without writing the index.
func (r Repo) Uncommitted(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, nil, nil, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=untracked")
	names := splitNUL(out)
	for i, entry := range names {
		names[i] = entry[len("XY "):]
	}
	return names, err
}

// OtherSubmodules lists those that are not on disk as a commit has them.
func (r Repo) OtherSubmodules(ctx context.Context, commit string) (names []string, err error) {
	out, err := r.run(ctx, nil, nil, "diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules=untracked", commit, "--")
	for pair := range slices.Chunk(splitNUL(out), 2) {
		if modes := strings.Fields(pair[0]); modes[0] == ":160000" || modes[1] == "160000" {
			names = append(names, pair[1])
		}
	}
	return names, err
}
