//go:build amd64 || arm64

package guard

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// judge holds a policy's paths as the kernel names them.
type judge struct {
	policy                  Policy
	writable, stems, opened []string
}

func newJudge(p Policy) *judge {
	j := &judge{policy: p}
	for _, path := range p.Writable {
		if found, exists := resolve(path, true); exists {
			j.writable = append(j.writable, found)
		}
	}
	for _, stem := range p.Stems {
		found, _ := resolve(stem, false)
		j.stems, j.opened = append(j.stems, found), append(j.opened, filepath.Dir(found))
	}
	return j
}

// decide records a denial. It gives an error only where Landlock will give none.
func (j *judge) decide(name string, e effect) unix.Errno {
	if holds(j.writable, filepath.Dir(filepath.Clean(name))) && isPlain(name) {
		return 0
	}
	path, exists := resolve(name, e == writes || e == writesOrMakes || e == marks)
	// The call fails anyway, or is about a pipe, the caller itself, or a file with no name.
	if exists && e == makes || !exists && e != makes && e != writesOrMakes && e != replaces ||
		!filepath.IsAbs(path) || strings.HasPrefix(path, "/proc/") || strings.HasSuffix(path, " (deleted)") {
		return 0
	}
	// An entry that comes or goes is a change to its directory.
	changed := path
	if !exists || e == removes || e == replaces {
		changed = filepath.Dir(path)
	}
	marksDevice := e >= marks && filepath.Dir(path) == "/dev"
	if holds(j.writable, changed) && !marksDevice || slices.ContainsFunc(j.stems, func(stem string) bool { return strings.HasPrefix(path, stem) }) {
		return 0
	}
	needed := !slices.ContainsFunc(j.policy.Unneeded, func(part string) bool { return strings.Contains(path, part) })
	if needed && (e >= marks || unix.Access(changed, unix.W_OK) == nil) { // Otherwise the user may not do it either.
		j.policy.record(path)
	}
	switch {
	case e >= marks:
		return unix.EPERM
	case holds(j.opened, changed):
		return unix.EACCES
	}
	return 0
}

// isPlain reports a path that leads where it says. Most do, and that is far quicker to find out than where one leads.
func isPlain(name string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
	}
	return (err == nil || errors.Is(err, unix.ENOENT)) && !strings.Contains(name, "/..")
}

func holds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, found := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
		return found && (rest == "" || rest[0] == '/')
	})
}

// resolve gives a path with no link in it, but for a last one that is not to be followed. It is empty if not even the directory is there.
func resolve(name string, follow bool) (path string, exists bool) {
	if !filepath.IsAbs(name) {
		return "", false
	}
	flags := 0
	if !follow {
		flags = unix.O_NOFOLLOW
	}
	path, err := realPath(name, flags)
	if !errors.Is(err, unix.ENOENT) {
		return path, err == nil
	}
	dir, base := filepath.Split(strings.TrimRight(name, "/"))
	if dir, err = realPath(dir, 0); err != nil {
		return "", false
	}
	// A file is made where a dangling link leads. The kernel has found that the links end.
	if target, err := os.Readlink(name); err == nil && follow {
		if !filepath.IsAbs(target) {
			target = dir + "/" + target
		}
		return resolve(target, true)
	}
	return filepath.Join(dir, base), false
}

// realPath asks the kernel, which takes three calls however deep the path is, and knows the links of /proc.
func realPath(name string, flags int) (string, error) {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = unix.Close(fd) }()
	return os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
}
