//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"syscall"
	"time"
)

// scaling times the same mutants on one worker and on eight, each with one job and a new clone.
func (r *rig) scaling(mutants int, sleep time.Duration) error {
	mutants = cmp.Or(mutants, 1000)
	if err := r.generate(mutants, fmt.Sprintf("sleep %g\ngit diff --quiet\n", sleep.Seconds())); err != nil {
		return err
	}
	fmt.Printf("%d mutants, and a suite that sleeps for %s.\n\n| Workers | Whole command | Speed-up | Efficiency |\n|--:|--:|--:|--:|\n", mutants, sleep)
	var alone time.Duration
	for _, workers := range []int{1, 8} {
		res, err := r.timeWith(workers, mutants)
		if err != nil {
			return err
		}
		alone = cmp.Or(alone, res.took)
		speedUp := float64(alone) / float64(res.took)
		fmt.Printf("| %d | %.1f s | %.2f | %.0f%% |\n", workers, res.took.Seconds(), speedUp, 100*speedUp/float64(workers))
	}
	return nil
}

func (r *rig) timeWith(workers, mutants int) (result, error) {
	queue := fmt.Sprint("workers-", workers)
	for n := range workers {
		clone := fmt.Sprint(queue, "-", n)
		if err := r.shell(".", "git clone -q origin.git "+clone); err != nil {
			return result{}, err
		}
		worker := r.command(clone, r.program, "worker", "--jobs", "1", "--task-queue", queue)
		said, err := worker.StderrPipe()
		if err == nil {
			err = worker.Start()
		}
		if err != nil {
			return result{}, err
		}
		defer func() {
			_ = worker.Process.Signal(syscall.SIGTERM) // It may have ended.
			_ = worker.Wait()
		}()
		// Its first line says that it serves.
		if _, err := bufio.NewReader(said).ReadString('\n'); err != nil {
			return result{}, err
		}
		go func() { _, _ = io.Copy(io.Discard, said) }()
	}
	return r.run(queue, mutants)
}
