package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const irradiatePackage = "irradiate==0.4.3"

type irradiate struct{ bench }

func (b irradiate) install(string) error { return b.pipInstall(irradiatePackage) }

// run lists no mutants, so only rates are compared.
func (b irradiate) run(dir, _ string) (sample, error) {
	python, err := exec.LookPath("python3")
	if err != nil {
		return sample{}, err
	}
	var report strykerReport
	args := []string{filepath.Join(b.packages(), "bin", "irradiate"), "run", "--workers", strconv.Itoa(*workers), "--covered-only", "--python", python, "--report", "json", "--output", "report.json"}
	res, err := b.runOnCopy(dir, slices.Concat(args, strings.Split(*source, ",")), nil, func(project string) error {
		return readJSON(filepath.Join(project, "report.json"), &report)
	})
	if err != nil {
		return sample{}, err
	}
	s := sample{time: res.Duration, memory: res.PeakMemory}
	for _, file := range report.Files {
		for _, m := range file.Mutants {
			if wasTested(m.Status) {
				s.tested++
			}
		}
	}
	return s, nil
}
