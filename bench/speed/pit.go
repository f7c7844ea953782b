package main

import (
	"encoding/xml"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	pitGoal   = "org.pitest:pitest-maven:1.30.2:mutationCoverage"
	pitPlugin = `<plugin><groupId>org.pitest</groupId><artifactId>pitest-maven</artifactId><version>1.30.2</version><dependencies><dependency>` +
		`<groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId><version>1.2.3</version></dependency></dependencies></plugin>`
)

type pit struct{ bench }

// pitCall switches the same linters off as Cerebrum's preset does.
func pitCall(more ...string) []string {
	return append([]string{"mvn", "-B", "-q", "-Djacoco.skip", "-Dcheckstyle.skip", "-Dspotless.check.skip", "-Dspotless.apply.skip", "test-compile", pitGoal,
		"-Dthreads=" + strconv.Itoa(*workers), "-DoutputFormats=XML", "-DfailWhenNoMutations=false"}, more...)
}

// install adds PIT's plugin for JUnit 5 to a copy of a Maven project, and has it fetched.
func (b pit) install(dir string) error {
	pom, err := os.ReadFile(filepath.Join(dir, "pom.xml"))
	if err := errors.Join(err, b.prepare(dir)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.prepared(), "pom.xml"), []byte(strings.Replace(string(pom), "<plugins>", "<plugins>"+pitPlugin, 1)), 0o644); err != nil {
		return err
	}
	_, err = b.runOnCopy(b.prepared(), pitCall("-DtargetClasses=none"), nil, nil)
	return err
}

// run uses its default mutators. It lists no mutants, since they are changes to bytecode.
func (b pit) run(_, _ string) (s sample, err error) {
	res, err := b.runOnCopy(b.prepared(), pitCall(), nil, func(project string) error {
		return filepath.WalkDir(project, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Base(name) != "mutations.xml" {
				return err
			}
			var report struct {
				Mutations []struct {
					Status string `xml:"status,attr"`
				} `xml:"mutation"`
			}
			text, err := os.ReadFile(name)
			err = errors.Join(err, xml.Unmarshal(text, &report))
			for _, m := range report.Mutations {
				if !slices.Contains([]string{"NO_COVERAGE", "NON_VIABLE"}, m.Status) {
					s.tested++
				}
			}
			return err
		})
	})
	s.time, s.memory = res.Duration, res.PeakMemory
	return s, err
}
