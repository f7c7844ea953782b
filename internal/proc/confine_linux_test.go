package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cerebrum/internal/proc/guard"
	"cerebrum/internal/testenv"
)

// cell is a directory with a writable `in`, and an `out` that holds `file` and `dir`.
type cell struct {
	*testing.T
	top    string
	policy guard.Policy
}

var longAgo = time.Unix(1e9, 0)

func newCell(t *testing.T) *cell {
	if _, err := Sandbox(); err != nil {
		testenv.Missing(t, "a sandbox")
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	setUp := fmt.Sprintf("mkdir -p in out/dir && echo whole > out/file && chmod 644 out/file && touch -d @%d out/file", longAgo.Unix())
	if res, err := Run(t.Context(), Cmd{Shell: setUp, Dir: top, Env: os.Environ()}); err != nil || !res.OK() {
		t.Fatal(res, err)
	}
	return &cell{t, top, guard.Policy{Writable: []string{top + "/in"}, Log: top + "/log"}}
}

// run gives the paths that were denied, from `out`. It requires that `file` stays whole.
func (c *cell) run(line string) (ok bool, denied string) {
	c.Helper()
	res, err := Run(c.Context(), Cmd{Shell: line, Dir: c.top + "/in", Env: append(os.Environ(), "OUT="+c.top+"/out"), Confined: &c.policy})
	if err != nil {
		c.Fatal(err)
	}
	if file, err := os.Stat(c.top + "/out/file"); err != nil || file.Mode() != 0o644 || !file.ModTime().Equal(longAgo) {
		c.Fatalf("%s leaves %+v, %v", line, file, err)
	}
	d := c.policy.TakeDenied()
	if d.Partial {
		testenv.Missing(c, "a way to watch system calls")
	}
	return res.OK(), strings.ReplaceAll(strings.Join(d.Paths, " "), c.top+"/out/", "")
}

func TestEachDenialIsNamed(t *testing.T) {
	c := newCell(t)
	for line, want := range map[string]string{
		"echo > $OUT/file":                              "file",
		"echo >> ../out/new":                            "new",
		"cd $OUT/dir && rm ../file":                     "file",
		"rmdir $OUT/dir/":                               "dir",
		"mkdir $OUT/dir/new/":                           "dir/new",
		"mv $OUT/file $OUT/moved":                       "file moved",
		"ln $OUT/file hard":                             "file",
		"ln -s here $OUT/link":                          "link",
		"ln -s $OUT soft && echo > soft/file":           "file",
		"ln -s $OUT/file last && chmod 0 last":          "file",
		"ln -s ../out/none dangling && echo > dangling": "none",
		"touch -c /dev/null":                            "/dev/null",
		`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "../out/socket") or die'`: "socket",
		"chmod 0 $OUT/file":                       "file",
		"chown $(id -u) $OUT/file":                "file",
		"touch -c $OUT/file":                      "file",
		"touch - 1< $OUT/file":                    "file",
		"chmod 0 /proc/self/fd/3 3< $OUT/file":    "file",
		"echo > $OUT/" + strings.Repeat("n", 250): strings.Repeat("n", 250),
	} {
		if ok, denied := c.run(line); ok || denied != want {
			t.Errorf("%s: passes: %v, and is denied %q; want %q", line, ok, denied, want)
		}
	}
}

func TestRemovingAWritablePathItselfIsADenial(t *testing.T) {
	c := newCell(t)
	c.policy.Writable = append(c.policy.Writable, c.top+"/out/dir")
	if ok, denied := c.run("rmdir $OUT/dir"); ok || denied != "dir" {
		t.Errorf("passes: %v, and is denied %q", ok, denied)
	}
}

func TestWhatChangesNothingOutsideIsNoDenial(t *testing.T) {
	c := newCell(t)
	for _, line := range []string{
		"echo > a && chmod 600 a && touch a && mv a b && ln b c && mkdir -p d/e && rm -r b c d",
		"mkdir -p $OUT/dir && rm -f $OUT/missing && cp -p $OUT/file copy",
		"ln -s $OUT/file soft && touch -h soft && chown -h $(id -u) soft && mv soft other && rm other",
		"echo > /dev/null && echo > /dev/stdout && echo > /dev/fd/2",
		"! (echo > $OUT/missing/file)",
		`perl -MIO::Socket -e 'IO::Socket::UNIX->new(Local => $_) or die for "socket", "\0own$$"; IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die'`,
	} {
		if ok, denied := c.run(line); !ok || denied != "" {
			t.Errorf("%s: passes: %v, and is denied %q", line, ok, denied)
		}
	}
	c.policy.Unneeded = []string{"/litter"}
	if ok, denied := c.run("mkdir $OUT/litter"); ok || denied != "" {
		t.Errorf("an unneeded write passes: %v, and is logged as %q", ok, denied)
	}
}

func TestAStemOpensNothingElseInItsDirectory(t *testing.T) {
	c := newCell(t)
	c.policy.Stems = []string{c.top + "/out/.pid"}
	if ok, denied := c.run("cd $OUT && echo > .pid1.tmp && chmod 600 .pid1.tmp && mv .pid1.tmp .pid1 && rm .pid1"); !ok || denied != "" {
		t.Errorf("passes: %v, and is denied %q", ok, denied)
	}
	for _, line := range []string{"rm $OUT/file", "echo > $OUT/file", "mv $OUT/file $OUT/.pid2", "ln $OUT/file hard", "ln -s $OUT/file $OUT/.pid3 && echo > $OUT/.pid3"} {
		if ok, denied := c.run(line); ok || denied != "file" {
			t.Errorf("%s: passes: %v, and is denied %q", line, ok, denied)
		}
	}
}

func TestAWritableDirectoryMayBeMadeAnew(t *testing.T) {
	c := newCell(t)
	for range 2 {
		if ok, denied := c.run("echo > file"); !ok {
			t.Errorf("denied %q", denied)
		}
		if err := errors.Join(os.RemoveAll(c.top+"/in"), os.Mkdir(c.top+"/in", 0o755)); err != nil {
			t.Fatal(err)
		}
	}
}

// Only one guard can watch a process, so a sandbox inside another has none.
func TestWithNoGuardWritesAreStillDeniedAndTheLogSaysThatItIsPartial(t *testing.T) {
	if os.Getenv("OUT") == "" {
		if ok, _ := newCell(t).run(fmt.Sprintf("TMPDIR=$PWD %q -test.run=%s", os.Args[0], t.Name())); !ok {
			t.Error("it fails in the inner sandbox")
		}
		return
	}
	c := newCell(t)
	c.policy.Stems = []string{c.top + "/out/.pid"}
	res, err := Run(t.Context(), Cmd{Shell: "rm out/file", Dir: c.top, Env: os.Environ(), Confined: &c.policy})
	if err != nil || res.OK() || !c.policy.TakeDenied().Partial {
		t.Errorf("got %+v, %v", res, err)
	}
}

func TestTheLogOfDenialsIsBounded(t *testing.T) {
	c := newCell(t)
	if _, denied := c.run("for n in $(seq 5000); do true > $OUT/$n; done 2> /dev/null"); !strings.HasPrefix(denied, "1 2 ") || slices.Contains(strings.Fields(denied), "5000") {
		t.Errorf("got %d bytes: %.40s", len(denied), denied)
	}
}

func TestAConfinedCommandSignalsOnlyItsOwnProcesses(t *testing.T) {
	if landlockABI() < signalsABI {
		t.Skip("this kernel cannot confine signals")
	}
	c := newCell(t)
	for line, want := range map[string]bool{fmt.Sprint("kill -0 ", os.Getpid()): false, "kill -0 $PPID": false, "sleep 9 & kill $!": true} {
		if ok, _ := c.run(line); ok != want {
			t.Errorf("%s passes: %v", line, ok)
		}
	}
	// The same supervisor's next command is free.
	if res, err := Run(t.Context(), Cmd{Shell: "kill -0 $PPID && echo > free", Dir: t.TempDir()}); err != nil || !res.OK() {
		t.Errorf("got %+v, %v", res, err)
	}
}
