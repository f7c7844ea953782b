package preset

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"cerebrum/internal/proc"
	"cerebrum/internal/proc/guard"
)

// Cache is a place outside the project that a toolchain writes to as it builds or tests.
type Cache struct {
	// Variable, if it is set, names it in place of Usual. That starts with "~" for the home directory, or "$CACHE" for the system's usual one.
	Variable, Usual string
	// Parts, if any, are all of it that is written. A directory's name ends in a slash.
	Parts []string
}

func (c Cache) paths(env proc.Env) []string {
	caches := cmp.Or(env["XDG_CACHE_HOME"], filepath.Join(env["HOME"], ".cache"))
	if runtime.GOOS == "darwin" {
		caches = filepath.Join(env["HOME"], "Library", "Caches")
	}
	dir := cmp.Or(env[c.Variable], strings.NewReplacer("~", env["HOME"], "$CACHE", caches).Replace(c.Usual))
	if !filepath.IsAbs(dir) {
		return nil
	} else if c.Parts == nil {
		return []string{dir + "/"}
	}
	var paths []string
	for _, part := range c.Parts {
		paths = append(paths, dir+"/"+part)
	}
	return paths
}

// Needs are what one module's toolchain needs in the sandbox, beyond what its ecosystem lists.
type Needs struct {
	// Caches are those that only the toolchain itself can name, and Stems are as in guard.Policy.
	Caches, Stems []string
	// Env adapts the environment of a confined command.
	Env []func(proc.Env)
}

// Policy allows the caches of every toolchain, since one's tests may call another. It makes the missing directories of those that
// the module's commands name, as the sandbox can allow only what is there.
func (s *Setup) Policy(env proc.Env) guard.Policy {
	var paths []string
	commands := strings.Fields(strings.Join([]string{s.Build, s.Module.Build, s.Script(s.Module.Test), s.Module.Test}, " "))
	for _, eco := range ecosystems() {
		for tool, caches := range eco.Writes {
			used := false
			for _, word := range commands {
				used = used || strings.TrimSuffix(filepath.Base(word), "w") == tool
			}
			for _, cache := range caches {
				for _, path := range cache.paths(env) {
					if paths = append(paths, path); used && strings.HasSuffix(path, "/") {
						_ = os.MkdirAll(path, 0o755) // The tool would fail there too.
					}
				}
			}
		}
	}
	for _, dir := range s.Sandbox.Caches {
		if filepath.IsAbs(dir) && os.MkdirAll(dir, 0o755) == nil {
			paths = append(paths, dir)
		}
	}
	return guard.Policy{Writable: paths, Stems: s.Sandbox.Stems, Unneeded: gather(func(e *Ecosystem) []string { return e.Unneeded })}
}
