package jvm

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cerebrum/internal/evidence"
	"cerebrum/internal/proc"
	"cerebrum/internal/runner"
	"cerebrum/internal/runner/host"
	"cerebrum/internal/runner/jvm/buildtool"
	"cerebrum/internal/shell"
)

//go:embed helpers/cerebrum
var helpers embed.FS

// ownLibraries are those of the helpers. tools/java/pom.xml names them too.
var ownLibraries = []string{"org.ow2.asm:asm:9.9.1", "org.ow2.asm:asm-tree:9.9.1", "com.google.code.gson:gson:2.13.2"}

// kit is the compiled helpers, with the libraries that they and the tests' frameworks need. All workers share it, and it lasts between runs.
type kit struct {
	dir, java string
	version   int
}

func (k kit) jars(artifacts []string) (paths []string) {
	for _, artifact := range artifacts {
		paths = append(paths, filepath.Join(k.dir, "jars", strings.Join(strings.Split(artifact, ":")[1:], "-")+".jar"))
	}
	return paths
}

func (k kit) classPath() []string {
	return append(k.jars(ownLibraries), filepath.Join(k.dir, "classes"))
}

// testClassPath is a suite's, with what it takes to run it on the JUnit Platform.
func (k kit) testClassPath(s buildtool.Suite) []string {
	return slices.Concat(s.ClassPath, k.jars(lacking(s)))
}

var (
	platformJar = regexp.MustCompile(`/junit-platform-(engine|launcher)-(\d[^/]*)\.jar$`)
	engines     = map[string]string{buildtool.JUnit4: "org.junit.vintage:junit-vintage-engine:5.14.2", buildtool.TestNG: "org.junit.support:testng-engine:1.0.6"}
)

func lacking(s buildtool.Suite) []string {
	const platform, version = "org.junit.platform:junit-platform-", ":1.14.2"
	if engine := engines[s.Framework]; engine != "" {
		return []string{engine, platform + "launcher" + version, platform + "engine" + version, platform + "commons" + version, "org.opentest4j:opentest4j:1.3.0"}
	}
	versions := map[string]string{}
	for _, entry := range s.ClassPath {
		if m := platformJar.FindStringSubmatch(entry); m != nil {
			versions[m[1]] = m[2]
		}
	}
	if versions["launcher"] == "" && versions["engine"] != "" {
		return []string{platform + "launcher:" + versions["engine"]}
	}
	return nil
}

// equip makes the kit for some suites, unless an earlier run has.
func equip(ctx context.Context, builder buildtool.Tool, w *host.Worker, suites []buildtool.Suite) (k kit, err error) {
	k.java = suites[0].Java
	home, version, err := findJDK(ctx, w, shell.Quote(k.java))
	if k.version = version; err != nil {
		return k, err
	}
	artifacts := ownLibraries
	for _, s := range suites {
		if artifacts = evidence.Union(artifacts, lacking(s)); s.Java != k.java {
			return k, runner.Unfitf("its tests run on several JDKs")
		}
	}
	name := sha256.New()
	_, _ = fmt.Fprintln(name, artifacts)
	_ = fs.WalkDir(helpers, ".", func(file string, _ fs.DirEntry, _ error) error { // They are embedded.
		text, _ := helpers.ReadFile(file)
		_, _ = name.Write(text)
		return nil
	})
	k.dir = filepath.Join(w.Tree.Shared, fmt.Sprintf("jvm-%x", name.Sum(nil)[:8]))
	if _, err := os.Stat(k.dir); err == nil {
		return k, nil
	}
	draft := kit{dir: filepath.Join(w.Tree.Scratch, "kit")}
	if err := builder.Fetch(ctx, w, artifacts, filepath.Join(draft.dir, "jars")); err != nil {
		return k, err
	}
	if err := draft.compile(ctx, w, home, suites[0]); err != nil {
		return k, err
	}
	older, _ := filepath.Glob(filepath.Join(w.Tree.Shared, "jvm-*")) // At worst they stay.
	for _, dir := range older[:max(0, len(older)-mostKits)] {
		_ = os.RemoveAll(dir)
	}
	return k, errors.Join(os.MkdirAll(w.Tree.Shared, 0o700), os.Rename(draft.dir, k.dir))
}

// mostKits allows for several modules of a project.
const mostKits = 8

func (k kit) compile(ctx context.Context, w *host.Worker, jdk string, s buildtool.Suite) error {
	if err := os.CopyFS(k.dir, helpers); err != nil {
		return err
	}
	sources, _ := fs.Glob(helpers, "helpers/cerebrum/*/*.java") // They are embedded.
	classPath := slices.Concat(k.jars(ownLibraries), k.testClassPath(s))
	res, err := proc.Run(ctx, proc.Cmd{Dir: k.dir, Env: w.Env().List(), Args: append([]string{
		filepath.Join(jdk, "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "--release", fmt.Sprint(oldest), "-proc:none", "-nowarn", "-d", "classes", "-cp", pathList(classPath),
	}, sources...)})
	if err != nil || !res.OK() {
		return errors.Join(ctx.Err(), runner.Unfitf("its helpers do not compile with this JDK and JUnit: %v %s", err, host.LastLines(res.Output, 4)))
	}
	// The JDK's own classes call these, so they go on the boot class path.
	boot := filepath.Join(k.dir, "boot", "cerebrum")
	if err := errors.Join(os.MkdirAll(boot, 0o755), os.Rename(filepath.Join(k.dir, "classes", "cerebrum", "boot"), filepath.Join(boot, "boot"))); err != nil {
		return err
	}
	var agent bytes.Buffer
	jar := zip.NewWriter(&agent)
	manifest, _ := jar.Create("META-INF/MANIFEST.MF") // It is written to memory.
	_, _ = io.WriteString(manifest, "Premain-Class: cerebrum.boot.Agent\nCan-Retransform-Classes: true\n")
	return errors.Join(jar.Close(), os.WriteFile(filepath.Join(k.dir, "agent.jar"), agent.Bytes(), 0o644))
}

func pathList(entries []string) string { return strings.Join(entries, string(os.PathListSeparator)) }
