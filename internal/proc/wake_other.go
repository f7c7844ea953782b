//go:build !linux

package proc

// wakeGo needs Linux, which shows what each thread waits for.
func wakeGo(int) {}
