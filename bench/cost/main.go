//go:build linux

// Command cost measures Cerebrum's own work on generated repositories, whose tests take no time:
//
//	go run ./bench/cost bin/cerebrum
//
// The test command only compares the mutated file with the checkout's, so every mutant is killed.
// Its few milliseconds count as Cerebrum's.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	linesPerFile = 200
	config       = `modules:
  - name: generated
    build: echo "$CEREBRUM_FILE" > "$TMPDIR/file"
    test: read f < "$TMPDIR/file"; cmp -s "$f" "$CHECKOUT/$f"
    coverage: cp lines.txt lcov.info
    coverage_path: lcov.info
    source: "**/*.py"
`
	function = `def fee_%d(amount, count):
    """Returns the fee of kind %d."""
    total = amount * count + %d
    if count >= 5 and amount > 0:
        total = total - total // 10
    for step in range(count):
        total += step %% 3
    return max(total, 0)


`
)

// cost is what one run took. Memory is the peak resident size of the cerebrum process.
type cost struct {
	untilFirst, perMutant, whole time.Duration
	firstMB, wholeMB             int64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: cost CEREBRUM")
	}
	fmt.Println("| Files | Lines | Mutants | Until the first verdict | Memory until then | Each later mutant | Whole run | Peak memory |")
	fmt.Println("|--:|--:|--:|--:|--:|--:|--:|--:|")
	var costs []cost
	for _, size := range [][2]int{{500, 100}, {5000, 100}, {5000, 1000}} {
		c, err := measure(os.Args[1], size[0], size[1])
		if err != nil {
			log.Fatal(err)
		}
		costs = append(costs, c)
		fmt.Printf("| %d | %d | %d | %.1f s | %d MB | %d ms | %.1f s | %d MB |\n", size[0], size[0]*linesPerFile, size[1],
			c.untilFirst.Seconds(), c.firstMB, c.perMutant.Milliseconds(), c.whole.Seconds(), c.wholeMB)
	}
	fmt.Printf("\nTen times the files cost %.1f times as much, and ten times the mutants %.1f times.\n",
		float64(costs[1].whole)/float64(costs[0].whole), float64(costs[2].whole)/float64(costs[1].whole))
}

func generate(dir string, files int) error {
	var report strings.Builder
	for n := range files {
		name := fmt.Sprintf("pkg%d/module%d.py", n/25, n)
		var source strings.Builder
		fmt.Fprintf(&report, "SF:%s\n", name)
		for i := range linesPerFile / strings.Count(function, "\n") {
			fmt.Fprintf(&source, function, i, n, n+i)
		}
		for line := range linesPerFile {
			fmt.Fprintf(&report, "DA:%d,1\n", line+1)
		}
		report.WriteString("end_of_record\n")
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(source.String()), 0o644)); err != nil {
			return err
		}
	}
	git := exec.Command("sh", "-c", "git init -q && git add -A && git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.invalid commit -qm generated")
	git.Dir, git.Stderr = dir, os.Stderr
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "lines.txt"), []byte(report.String()), 0o644),
		os.WriteFile(filepath.Join(dir, "cerebrum.yaml"), []byte(config), 0o644),
		git.Run(),
	)
}

// measure runs one worker from an empty pool, so the copying is counted and nothing overlaps.
func measure(cerebrum string, files, mutants int) (c cost, err error) {
	top, err := os.MkdirTemp("", "cerebrum-cost-")
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(top)) }()
	dir := filepath.Join(top, "project")
	if cerebrum, err = filepath.Abs(cerebrum); err == nil {
		err = generate(dir, files)
	}
	if err != nil {
		return c, err
	}
	cmd := exec.Command(cerebrum, "run", "--seed", "1", "--jobs", "1", "--max-mutants", strconv.Itoa(mutants))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "CHECKOUT=" + dir, "CEREBRUM_CACHE_DIR=" + filepath.Join(top, "cache")}
	var output strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !hasVerdict(dir) {
		time.Sleep(10 * time.Millisecond)
	}
	c.untilFirst, c.firstMB = time.Since(began), peakMB(cmd.Process.Pid)
	if err := <-ended; err != nil || !strings.Contains(output.String(), fmt.Sprintf("\n%d killed\n", mutants)) {
		return c, errors.Join(err, fmt.Errorf("the run did not kill %d mutants:\n%s", mutants, &output))
	}
	c.whole, c.wholeMB = time.Since(began), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss*1024/1e6
	c.perMutant = (c.whole - c.untilFirst) / time.Duration(mutants-1)
	return c, nil
}

func hasVerdict(dir string) bool {
	journals, _ := filepath.Glob(filepath.Join(dir, ".cerebrum/runs/*/mutants.jsonl"))
	if len(journals) == 0 {
		return false
	}
	info, err := os.Stat(journals[0])
	return err == nil && info.Size() > 0
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func peakMB(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	m := highWaterMark.FindSubmatch(status)
	if m == nil {
		return -1
	}
	kib, _ := strconv.ParseInt(string(m[1]), 10, 64)
	return kib * 1024 / 1e6
}
