//go:build amd64 || arm64

package guard

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// request and response are the structures of seccomp_unotify(2).
type request struct {
	id                uint64
	thread, _, number uint32
	_                 [12]byte
	args              [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// Install guards what the calling thread starts, for as long as any of that runs. The thread must be locked, and unable to gain privileges.
// It fails where another program already listens to its calls.
func Install(p Policy) error {
	program := filter()
	// Without SPEC_ALLOW, some kernels slow a filtered process down to guard it from others.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return errno
	}
	// From Linux 6.6 on, this hands the caller's core straight to us and back.
	_ = unix.IoctlSetInt(int(listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	go listen(listener, newJudge(p))
	return nil
}

func listen(listener uintptr, j *judge) {
	defer func() { _ = unix.Close(int(listener)) }()
	for polled := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}; ; {
		if _, err := unix.Poll(polled, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || polled[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var r request
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&r))); errno != 0 {
			continue // A signal has come first.
		}
		answer := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		for _, o := range calls[r.number] {
			if name, err := r.path(o); errors.Is(err, unix.EPERM) {
				j.policy.Unguarded() // The caller's memory is closed to us.
			} else if errno := j.decide(name, o.effect.given(r.arg(o.flags))); errno != 0 {
				answer.errno, answer.flags = -int32(errno), 0
			}
		}
		for errno := unix.EINTR; errno == unix.EINTR; { // Any other error says that the caller was killed.
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
		}
	}
}

func (r *request) arg(n int) uint64 {
	if n == 0 {
		return 0
	}
	return r.args[n-1]
}

// path names, for this process, what an operand names for the caller.
func (r *request) path(o operand) (string, error) {
	read := r.text
	if r.number == unix.SYS_BIND {
		read = r.socket
	}
	name, err := read(r.arg(o.path))
	if err != nil {
		return "", err
	}
	caller := "/proc/" + strconv.Itoa(int(r.thread))
	for _, own := range [][2]string{{"/proc/self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, found := strings.CutPrefix(name, own[0]); found {
			return caller + own[1] + rest, nil
		}
	}
	if strings.HasPrefix(name, "/") {
		return name, nil
	}
	from := caller + "/cwd"
	if dir := int32(r.arg(o.dir)); o.dir != 0 && dir != unix.AT_FDCWD {
		from = fmt.Sprint(caller, "/fd/", dir)
	}
	// With no name, the call is about the open file itself.
	if from, err = os.Readlink(from); err != nil || name == "" {
		return from, err
	}
	return from + "/" + name, nil
}

// text reads a string of the caller's.
func (r *request) text(address uint64) (string, error) {
	if address == 0 {
		return "", nil
	}
	for _, size := range []int{256, unix.PathMax} {
		found, err := r.read(address, size)
		if text, _, ends := bytes.Cut(found, []byte{0}); ends || err != nil {
			return string(text), err
		}
	}
	return "", unix.ENAMETOOLONG
}

// socket reads the path in the address that bind is given. Most have none.
func (r *request) socket(address uint64) (string, error) {
	found, err := r.read(address, int(min(max(1, r.arg(3)), unix.SizeofSockaddrUnix)))
	path, isLocal := bytes.CutPrefix(found, []byte{unix.AF_UNIX, 0})
	if path, _, _ = bytes.Cut(path, []byte{0}); err == nil && (!isLocal || len(path) == 0) {
		err = unix.EAFNOSUPPORT
	}
	return string(path), err
}

// read stops short at a page that is not there.
func (r *request) read(address uint64, size int) ([]byte, error) {
	into := make([]byte, size)
	n, err := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{{Base: &into[0], Len: uint64(size)}}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return into[:max(0, n)], err
}
