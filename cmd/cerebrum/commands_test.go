//go:build unix

package main

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"cerebrum/internal/model/modeltest"
	"cerebrum/internal/mutant"
	"cerebrum/internal/store"
	"cerebrum/internal/testenv"
)

type script = testscript.TestScript

// commands are the words that scripts have beyond testscript's own.
func commands() map[string]func(*script, bool, []string) {
	all := map[string]func(*script, bool, []string){}
	for name, run := range map[string]func(*script, []string){
		"project": project, "commit": commit, "needs": needs, "exits": exits, "unescape": unescape, "replace": replace,
		"verdicts": verdicts, "judged": judged, "lastrun": lastRun, "field": field, "sql": query, "applies": applies,
		"model": startModel, "requests": requests, "fingerprint": fingerprint, "await": await, "gone": gone, "same": same,
		"likeinit": likeInit, "outcomes": outcomes, "firstgap": firstGap, "follows": follows,
	} {
		all[name] = func(ts *script, neg bool, args []string) {
			if neg {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return all
}

func printf(ts *script, format string, args ...any) {
	_, err := fmt.Fprintf(ts.Stdout(), format, args...)
	ts.Check(err)
}

// project NAME copies a sample project here. The script's own files win.
func project(ts *script, args []string) {
	from := filepath.Join("testdata", "projects", args[0])
	ts.Check(fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		if _, exists := os.Lstat(ts.MkAbs(name)); err != nil || exists == nil {
			return err
		}
		if d.IsDir() {
			return os.Mkdir(ts.MkAbs(name), 0o755)
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		return errors.Join(err, os.WriteFile(ts.MkAbs(name), data, 0o644))
	}))
}

// commit commits everything, in a new repository if need be.
func commit(ts *script, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m change"))
}

// needs TOOL... skips the script if a program or a path is missing. Under CI it fails.
func needs(ts *script, tools []string) {
	for _, tool := range tools {
		if ts.Exec("sh", "-c", `test -e "$0" || command -v "$0" >/dev/null`, tool) != nil {
			testenv.Missing(ts.Value(testKey{}).(testscript.T), tool)
		}
	}
}

type testKey struct{}

// exits CODE PROGRAM ARG... requires an exact exit code. As in a shell, a signal gives 128 and its number.
func exits(ts *script, args []string) {
	code := 0
	var failed *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &failed) {
		code = failed.ExitCode()
		if status := failed.Sys().(syscall.WaitStatus); status.Signaled() {
			code = 128 + int(status.Signal())
		}
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	// A Go program that crashes exits with the code of a usage error.
	if code == 2 && strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") {
		ts.Fatalf("%s crashed", args[1])
	}
}

// unescape FILE... turns Go escapes such as \r and \xe9 into bytes. \c ends the file.
func unescape(ts *script, files []string) {
	for _, file := range files {
		text, _, _ := strings.Cut(ts.ReadFile(file), `\c`)
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(unescaped(ts, text)), 0o644))
	}
}

func unescaped(ts *script, text string) string {
	text, err := strconv.Unquote(`"` + strings.NewReplacer("\n", `\n`, `"`, `\"`).Replace(text) + `"`)
	ts.Check(err)
	return text
}

// replace FILE OLD NEW edits a file. The texts may hold Go escapes.
func replace(ts *script, args []string) {
	text, old := ts.ReadFile(args[0]), unescaped(ts, args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescaped(ts, args[2]))), 0o644))
}

// newestRun is the run that began last, finished or not.
func newestRun(ts *script) (id string, records []mutant.Record) {
	summaries, err := filepath.Glob(ts.MkAbs(".cerebrum/runs/*/run.json"))
	ts.Check(err)
	var newest store.Run
	for _, file := range summaries {
		var run store.Run
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &run))
		if run.StartedAt > newest.StartedAt {
			newest = run
		}
	}
	records, err = store.At(ts.MkAbs(".")).Records(newest.ID)
	ts.Check(err)
	return newest.ID, records
}

// verdicts prints the newest run's records: STATUS file:line [original -> replacement] reason.
func verdicts(ts *script, _ []string) {
	_, records := newestRun(ts)
	printf(ts, "")
	for _, r := range records {
		edit := strings.Join(strings.Fields(r.Original+" -> "+r.Replacement), " ")
		printf(ts, "%s %s:%d [%s] %s\n", r.Status, r.File, r.Line, edit, r.Reason)
	}
}

// judged requires that each record of the newest run has the status and the runner that its
// rationale names, as in "KILLED gotest".
func judged(ts *script, _ []string) {
	_, records := newestRun(ts)
	var wrong []string
	for _, r := range records {
		if got := fmt.Sprint(r.Status, " ", r.Runner); got != r.Rationale {
			wrong = append(wrong, fmt.Sprintf("%s:%d %q is %s, want %s: %s", r.File, r.Line, r.Replacement, got, r.Rationale, r.Reason))
		}
	}
	if wrong != nil || records == nil {
		ts.Fatalf("of %d records:\n%s", len(records), strings.Join(wrong, "\n"))
	}
}

// outcomes NAME... requires these of the newest run's records, in order. Each is a record's rationale, after "!" if it
// survived, and before "*" if its verdict was reused. "?" in that place takes either.
func outcomes(ts *script, want []string) {
	_, records := newestRun(ts)
	var got []string
	for i, r := range records {
		name := map[mutant.Status]string{mutant.Survived: "!"}[r.Status] + r.Rationale
		switch {
		case !r.Status.Scored():
			name += ":" + string(r.Status)
		case i < len(want) && strings.HasSuffix(want[i], "?"):
			name += "?"
		case r.Cached:
			name += "*"
		}
		got = append(got, name)
	}
	if !slices.Equal(got, want) {
		ts.Fatalf("got %s", strings.Join(got, " "))
	}
}

// lastrun sets $RUN to the newest run's id, and $ID to that of its worst survivor.
func lastRun(ts *script, _ []string) {
	id, records := newestRun(ts)
	ts.Setenv("RUN", id)
	if survivors := mutant.Survivors(records); len(survivors) > 0 {
		ts.Setenv("ID", survivors[0].ID)
	}
}

// firstgap sets $GAP to the id of the first gap that the last command has printed.
func firstGap(ts *script, _ []string) {
	found := regexp.MustCompile(`gap (\w{12})`).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no gap was printed")
	}
	ts.Setenv("GAP", found[1])
}

// applies requires that git takes each stored diff of the newest run, and that it makes exactly
// the record's edit.
func applies(ts *script, _ []string) {
	_, records := newestRun(ts)
	patch := filepath.Join(ts.Getenv("OUTSIDE"), "patch")
	records = slices.DeleteFunc(records, func(r mutant.Record) bool { return !r.Status.Scored() })
	if len(records) == 0 {
		ts.Fatalf("no record to apply")
	}
	for _, r := range records {
		diff := r.DiffBase64
		if diff == nil {
			diff = []byte(r.Diff)
		}
		before := []byte(ts.ReadFile(r.File))
		edit, err := r.Place(before)
		ts.Check(errors.Join(err, os.WriteFile(patch, diff, 0o644)))
		ts.Check(ts.Exec("git", "apply", patch))
		if got, want := ts.ReadFile(r.File), string(edit.Apply(before)); got != want {
			ts.Fatalf("the diff of %s gives %q, want %q", r.ID, got, want)
		}
		ts.Check(os.WriteFile(ts.MkAbs(r.File), before, 0o644))
	}
}

// field FILE PATH=VALUE... checks fields of one JSON document, such as runs.0.killed=2. The last
// step "len" is an array's length.
func field(ts *script, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	for _, check := range args[1:] {
		path, want, _ := strings.Cut(check, "=")
		value := document
		for step := range strings.SplitSeq(path, ".") {
			array, isArray := value.([]any)
			object, _ := value.(map[string]any)
			index, notIndex := strconv.Atoi(step)
			switch inner, has := object[step]; {
			case has:
				value = inner
			case isArray && step == "len":
				value = len(array)
			case notIndex == nil && index < len(array):
				value = array[index]
			default:
				ts.Fatalf("%s: no %q", path, step)
			}
		}
		if got, _ := json.Marshal(value); strings.Trim(string(got), `"`) != want {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

// sql STATEMENT prints the rows that a statement on the history gives, with | between columns.
func query(ts *script, args []string) {
	db, err := sql.Open("sqlite", ts.MkAbs(".cerebrum/history.sqlite"))
	ts.Check(err)
	defer func() { ts.Check(db.Close()) }()
	rows, err := db.Query(args[0])
	ts.Check(err)
	printf(ts, "")
	for rows.Next() {
		names, _ := rows.Columns()
		cells, texts := make([]any, len(names)), make([]string, len(names))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		ts.Check(rows.Scan(cells...))
		for i, cell := range cells {
			texts[i] = cell.(*sql.NullString).String
		}
		printf(ts, "%s\n", strings.Join(texts, "|"))
	}
	ts.Check(errors.Join(rows.Err(), rows.Close()))
}

// server is the script's loopback model.
type server struct{ *modeltest.Server }

// model SCRIPT starts a loopback Messages API, and points the script at it with a dummy key.
func startModel(ts *script, args []string) {
	started, err := modeltest.StartScript([]byte(ts.ReadFile(args[0])))
	ts.Check(err)
	ts.Defer(started.Close)
	ts.Value(server{}).(*server).Server = started
	ts.Setenv("ANTHROPIC_BASE_URL", started.URL)
	ts.Setenv("ANTHROPIC_API_KEY", "dummy-key-0123456789")
}

// requests prints how many Messages calls, and requests of any kind, the model has had.
func requests(ts *script, _ []string) {
	s := ts.Value(server{}).(*server)
	printf(ts, "calls=%d total=%d\n", s.Calls(), s.Total())
}

// fingerprint prints the content, mode and time of every file here but those of .cerebrum.
func fingerprint(ts *script, _ []string) {
	text, err := fingerprintOf(ts.MkAbs("."))
	ts.Check(err)
	printf(ts, "%s", text)
}

func fingerprintOf(dir string) (string, error) {
	var b strings.Builder
	err := filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		switch {
		case d.Name() == store.DirName:
			return filepath.SkipDir
		case d.IsDir():
			fmt.Fprintln(&b, name)
		case err == nil:
			data, _ := os.ReadFile(name) // A link may lead nowhere.
			fmt.Fprintf(&b, "%s %v %d %x\n", name, info.Mode(), info.ModTime().UnixNano(), sha256.Sum256(data))
		}
		return err
	})
	return b.String(), err
}

// eventually polls for something that another process does. The limit only ends a failing test.
func eventually(done func() bool) bool {
	for began := time.Now(); time.Since(began) < 2*time.Minute; time.Sleep(10 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// await FILE [PATTERN] waits until a file has content, or a match.
func await(ts *script, args []string) {
	pattern := regexp.MustCompile("(?m)" + append(args, "(?s:.)")[1])
	var text []byte
	if !eventually(func() bool { text, _ = os.ReadFile(ts.MkAbs(args[0])); return pattern.Match(text) }) {
		ts.Fatalf("%s never came:\n%s", args, text)
	}
}

// gone FILE waits until the processes whose ids the file lists have ended.
func gone(ts *script, args []string) {
	pids := strings.Fields(ts.ReadFile(args[0]))
	if len(pids) == 0 {
		ts.Fatalf("%s lists no process", args[0])
	}
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		ts.Check(err)
		if !eventually(func() bool { return syscall.Kill(pid, 0) != nil }) {
			ts.Fatalf("process %d still runs", pid)
		}
	}
}
