package proc

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// The Go runtime's poller asks for pollerEvents at a time. A wait of less than longWait
// milliseconds soon ends by itself.
const (
	pollerEvents = 128
	longWait     = 1000
)

// wakeGo ends a long wait of a Go program's poller, which then works out anew what it waits for.
// The program cannot tell: the runtime keeps SIGPROF from package os/signal, and no thread that is
// in a system call of the program's own is signalled.
func wakeGo(pid int) {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	for _, name := range names(tasks) {
		line, _ := os.ReadFile(tasks + name + "/syscall") // A thread may end, and a sandbox may hide this.
		var call, fd, list, events, timeout uint64
		if _, err := fmt.Sscan(string(line), &call, &fd, &list, &events, &timeout); err != nil {
			continue
		}
		if thread, err := strconv.Atoi(name); err == nil && call == unix.SYS_EPOLL_PWAIT && events == pollerEvents && int32(timeout) >= longWait {
			_ = unix.Tgkill(pid, thread, unix.SIGPROF)
		}
	}
}
