package debuglog

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// started gives a log in a store whose .gitignore has the text, and the log's path.
func started(t *testing.T, ignore string) (*Log, string) {
	t.Helper()
	before, dir := slog.Default(), t.TempDir()
	t.Cleanup(func() { slog.SetDefault(before) })
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(ignore), 0o644); err != nil {
		t.Fatal(err)
	}
	return Start(nil), filepath.Join(dir, fileName)
}

func TestSecretsAndControlCharactersNeverReachTheFile(t *testing.T) {
	t.Setenv("SOME_TOKEN", `quoted"token`)
	t.Setenv("LONGER_TOKEN", `quoted"token-and-more`)
	t.Setenv("ODD_NAME", "named-later")
	log, path := started(t, "*\r\n")
	slog.Debug("early named-later", "error", errors.New(`quoted"token-and-more`), "args", []string{"https://me:p@ss@host/a?v=1&api-key=abc"})
	Hide("ODD_NAME")
	log.KeepIn(filepath.Dir(path))
	slog.Debug("a\x1b[2J\nb", "cut", strings.Repeat("x", maxValue-5)+`quoted"token`)
	for _, want := range []string{`msg="early [key]"`, `error=[key] args="[https://[key]@host/a?v=1&api-key=[key]`, `msg="a\x1b[2J\nb"`, "x[key]\n"} {
		if !strings.Contains(read(path), want) {
			t.Errorf("%s is not in %s", want, read(path))
		}
	}
}

func TestSecretsThatAreSpelledOutAreRedacted(t *testing.T) {
	HideIfSecret("API_TOKEN", "from-the-config")
	HideIfSecret("REGION", "not-a-secret")
	for text, want := range map[string]string{
		"NPM_TOKEN=abc DB_PASSWORD='a b' npm ci":              "NPM_TOKEN=[key] DB_PASSWORD=[key] npm ci",
		`login --password "a b" --api-key=c --user me`:        "login --password [key] --api-key=[key] --user me",
		`curl -H "Authorization: Bearer abc" host`:            `curl -H "Authorization: Bearer [key]" host`,
		"curl https://host/hooks/T1/abcdefghijklmnop12345678": "curl https://host/hooks/T1/[key]",
		"printed from-the-config and not-a-secret":            "printed [key] and not-a-secret",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestSizeIsBounded(t *testing.T) {
	log, path := started(t, "*\n")
	log.KeepIn(filepath.Dir(path))
	for range 5 * maxSize / 2 / maxValue {
		slog.Debug(strings.Repeat("x", maxValue))
	}
	if newer, older := len(read(path)), len(read(path+".1")); newer == 0 || newer > maxSize || older < maxSize || older > maxSize+2*maxValue {
		t.Errorf("the files hold %d and %d bytes", newer, older)
	}
}

func TestNothingIsWrittenWhereGitWouldSeeIt(t *testing.T) {
	log, path := started(t, "cache/\n")
	log.KeepIn(filepath.Dir(path))
	slog.Debug("hello")
	if read(path) != "" {
		t.Errorf("the log has %s", read(path))
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	log, path := started(t, "*\n")
	target := filepath.Join(t.TempDir(), "target")
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
	log.KeepIn(filepath.Dir(path))
	slog.Debug("hello")
	if read(target) != "" || !strings.Contains(read(path), "hello") {
		t.Errorf("the target has %q, and the log %q", read(target), read(path))
	}
}
