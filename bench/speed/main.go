// Command speed runs Cerebrum and a peer in turn on projects, and compares them:
//
//	go run ./bench/speed -cerebrum bin/cerebrum DIR...
//	go run ./bench/speed -peer mutmut -source src/shop DIR
//	go run ./bench/speed -peer stryker-vitest -source 'src/index.ts' DIR
//	go run ./bench/speed -sandbox 100 -runs 8 DIR...
//
// Each run gets a fresh copy of the project at a new path, which is part of the key of Go's build
// cache, and an empty pool. So only the standard library and dependencies come from a cache. A Python
// or JavaScript project must have its own dependencies installed.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"cerebrum/bench/internal/subject"

	"cerebrum/internal/mutant"
	"cerebrum/internal/proc"
	"cerebrum/internal/store"
)

var (
	cerebrum  = flag.String("cerebrum", "bin/cerebrum", "the program to measure")
	runs      = flag.Int("runs", 3, "how many runs each figure is the median of")
	workers   = flag.Int("workers", runtime.NumCPU(), "workers for both tools")
	peerName  = flag.String("peer", "gremlins", "gremlins, cargo-mutants, pit, mutmut, irradiate, stryker-vitest, stryker-jest or stryker-mocha")
	source    = flag.String("source", "", "what a peer for Python or JavaScript is to mutate, with commas between")
	command   = flag.Int("command", 0, "also time this many mutants under the command runner")
	sandboxed = flag.Int("sandbox", 0, "have no peer, and compare runs of this many mutants inside the sandbox and outside it")
	types     = flag.Bool("types", false, "give Stryker its TypeScript checker; Cerebrum follows the build of the project")
)

// peer is another mutation tester.
type peer interface {
	// install gets it from its registry, for one project.
	install(dir string) error
	// run runs it once. If it can, it writes the mutants that it tested to list.
	run(dir, list string) (sample, error)
}

func (b bench) peer() (peer, error) {
	runner, isStryker := strings.CutPrefix(*peerName, "stryker-")
	switch {
	case *peerName == "gremlins":
		return gremlins{b}, nil
	case *peerName == "cargo-mutants":
		return cargoMutants{b}, nil
	case *peerName == "pit":
		return pit{b}, nil
	case *source == "":
		return nil, errors.New("this peer needs -source")
	case *peerName == "mutmut":
		return mutmut{b}, nil
	case *peerName == "irradiate":
		return irradiate{b}, nil
	case isStryker:
		return stryker{b, runner}, nil
	}
	return nil, fmt.Errorf("unknown peer %q", *peerName)
}

// sample is one whole command.
type sample struct {
	// tested counts the mutants that compiled and that a test reaches, and invalid those that did
	// not compile.
	tested, invalid int
	time            time.Duration
	// memory is the peak of the whole process tree, compilers included.
	memory int64
}

func (s sample) rate() float64 { return float64(s.tested) / s.time.Seconds() }

func (s sample) String() string {
	if s.time == 0 {
		return ""
	}
	return fmt.Sprintf("%d in %.1f s, %.1f/s, %d MB", s.tested, s.time.Seconds(), s.rate(), s.memory/1e6)
}

func median(samples []sample) sample {
	return slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return cmp.Compare(a.time, b.time) })[len(samples)/2]
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() == 0 || *runs < 1 {
		log.Fatal("usage: speed [flags] DIR...")
	}
	if err := compareAll(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func compareAll(dirs []string) (err error) {
	b := bench{}
	if b.scratch, err = os.MkdirTemp("", "cerebrum-speed-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if *cerebrum, err = filepath.Abs(*cerebrum); err != nil {
		return err
	}
	if *sandboxed > 0 {
		return b.compareSandbox(dirs)
	}
	fmt.Printf("| Project | %s | Cerebrum | Ratio of rates | Cerebrum on the peer's mutants | Ratio of times |\n", *peerName)
	fmt.Println("|---|---|---|--:|---|--:|")
	rates, times := 1.0, 1.0
	for _, dir := range dirs {
		peer, own, same, err := b.compare(dir)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		byRate, byTime := own.rate()/peer.rate(), float64(peer.time)/float64(same.time)
		rates, times = rates*byRate, times*byTime
		fmt.Printf("| %s | %v | %v | %.1f | %v | %s |\n", filepath.Base(dir), peer, own, byRate, same, ratio(byTime))
		if *command > 0 {
			slow, err := b.byCommand(dir)
			if err != nil {
				return err
			}
			log.Printf("%s: the command runner tests %.2f/s after its start, and Cerebrum's rate is %.0f times that", filepath.Base(dir), slow.rate(), own.rate()/slow.rate())
		}
	}
	root := 1 / float64(len(dirs))
	fmt.Printf("| Geometric mean | | | %.1f | | %s |\n", math.Pow(rates, root), ratio(math.Pow(times, root)))
	return nil
}

// ratio is empty where a peer's mutants could not be listed.
func ratio(x float64) string {
	if math.IsInf(x, 0) {
		return ""
	}
	return fmt.Sprintf("%.1f", x)
}

type bench struct{ scratch string }

func (b bench) compare(dir string) (peer, own, same sample, err error) {
	other, err := b.peer()
	if err == nil {
		err = other.install(dir)
	}
	if err != nil {
		return peer, own, same, err
	}
	// This compiles and vets the dependencies, so that neither tool's first run pays for that.
	if _, err := b.cerebrum(dir, "--max-mutants", "1"); err != nil {
		return peer, own, same, err
	}
	var peers, owns, sames []sample
	list := filepath.Join(b.scratch, "peer.jsonl")
	for i := range *runs {
		if peer, err = other.run(dir, list); err == nil {
			own, err = b.cerebrum(dir, "--seed", strconv.Itoa(i+1))
		}
		if _, unlisted := os.Stat(list); err == nil && unlisted == nil {
			same, err = b.cerebrum(dir, "--mutants", list)
		}
		if err != nil {
			return peer, own, same, err
		}
		if *peerName == "gremlins" {
			peer.tested -= same.invalid // It counts a mutant that does not compile as killed.
		}
		log.Printf("%s, run %d: the peer %v; Cerebrum %v; on the same mutants %v", filepath.Base(dir), i+1, peer, own, same)
		peers, owns, sames = append(peers, peer), append(owns, own), append(sames, same)
	}
	return median(peers), median(owns), median(sames), nil
}

// byCommand gives the command runner's time without its baseline, which would weigh too much in a small sample.
func (b bench) byCommand(dir string) (s sample, err error) {
	_, err = b.runOnCopy(dir, b.call("--runner", "command", "--seed", "1", "--max-mutants", strconv.Itoa(*command)), nil, func(project string) error {
		records, err := recordsOf(project)
		for _, r := range records {
			if r.Status.Scored() {
				s.tested, s.time = s.tested+1, s.time+time.Duration(r.Duration*float64(time.Second))/time.Duration(*workers)
			}
		}
		return err
	})
	return s, err
}

// recordsOf reads those of all a project's runs.
func recordsOf(project string) (all []mutant.Record, err error) {
	stored := store.At(project)
	runs, err := stored.Runs()
	for _, run := range runs {
		records, failure := stored.Records(run.ID)
		all, err = append(all, records...), errors.Join(err, failure)
	}
	return all, err
}

func (b bench) call(flags ...string) []string {
	return append([]string{*cerebrum, "run", "--json", "--no-cache", "--jobs", strconv.Itoa(*workers)}, flags...)
}

func (b bench) cerebrum(dir string, flags ...string) (sample, error) {
	res, err := b.runOnCopy(dir, b.call(flags...), nil, nil)
	var document struct{ Runs []mutant.Tally }
	if err == nil {
		err = json.Unmarshal(res.Stdout, &document)
	}
	s := sample{time: res.Duration, memory: res.PeakMemory}
	for _, run := range document.Runs {
		s.tested, s.invalid = s.tested+run.Caught()+run.Survived, s.invalid+run.BuildError
	}
	return s, err
}

// runOnCopy calls after, unless that is nil, while the copy is still there.
func (b bench) runOnCopy(dir string, args []string, env proc.Env, after func(project string) error) (res proc.Result, err error) {
	top, err := os.MkdirTemp(b.scratch, "run-")
	if err != nil {
		return res, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(top)) }()
	project := filepath.Join(top, filepath.Base(dir))
	if err := errors.Join(os.CopyFS(project, os.DirFS(dir)), os.RemoveAll(filepath.Join(project, ".cerebrum"))); err != nil {
		return res, err
	}
	res, err = subject.Run(project, args, proc.Env{"CEREBRUM_CACHE_DIR": filepath.Join(top, "cache"), "TMPDIR": top}.With(env))
	if err == nil && after != nil {
		err = after(project)
	}
	return res, err
}

// prepared is a copy of the project to which a peer adds its settings.
func (b bench) prepared() string { return filepath.Join(b.scratch, "project") }

func (b bench) prepare(dir string) error {
	return errors.Join(os.RemoveAll(b.prepared()), os.CopyFS(b.prepared(), os.DirFS(dir)))
}
