//go:build amd64 || arm64

package guard

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// effect is what a call does to a path.
type effect int

const (
	// opens is one of the next three, by its flags.
	opens effect = iota
	writes
	writesOrMakes
	makes
	// removes is also for the source of a hard link, and replaces for the target of a rename.
	removes
	replaces
	// marks changes a mode, owner, time or attribute.
	marks
	marksLink
)

// operand says which of a call's arguments name a path, and which holds its flags. They count from 1, and 0 is for none.
type operand struct {
	effect           effect
	dir, path, flags int
}

// calls is by the number of the system call.
var calls = func() map[uint32][]operand {
	all := map[uint32][]operand{
		unix.SYS_OPENAT:        {{opens, 1, 2, 3}},
		unix.SYS_BIND:          {{makes, 0, 2, 0}},
		unix.SYS_TRUNCATE:      {{writes, 0, 1, 0}},
		unix.SYS_MKDIRAT:       {{makes, 1, 2, 0}},
		unix.SYS_MKNODAT:       {{makes, 1, 2, 0}},
		unix.SYS_SYMLINKAT:     {{makes, 2, 3, 0}},
		unix.SYS_LINKAT:        {{removes, 1, 2, 0}, {makes, 3, 4, 0}},
		unix.SYS_UNLINKAT:      {{removes, 1, 2, 0}},
		unix.SYS_RENAMEAT:      {{removes, 1, 2, 0}, {replaces, 3, 4, 0}},
		unix.SYS_RENAMEAT2:     {{removes, 1, 2, 0}, {replaces, 3, 4, 0}},
		unix.SYS_FCHMOD:        {{marks, 1, 0, 0}},
		unix.SYS_FCHMODAT:      {{marks, 1, 2, 0}},
		unix.SYS_FCHMODAT2:     {{marks, 1, 2, 4}},
		unix.SYS_FCHOWN:        {{marks, 1, 0, 0}},
		unix.SYS_FCHOWNAT:      {{marks, 1, 2, 5}},
		unix.SYS_UTIMENSAT:     {{marks, 1, 2, 4}},
		unix.SYS_SETXATTR:      {{marks, 0, 1, 0}},
		unix.SYS_LSETXATTR:     {{marksLink, 0, 1, 0}},
		unix.SYS_FSETXATTR:     {{marks, 1, 0, 0}},
		unix.SYS_SETXATTRAT:    {{marks, 1, 2, 3}},
		unix.SYS_REMOVEXATTR:   {{marks, 0, 1, 0}},
		unix.SYS_LREMOVEXATTR:  {{marksLink, 0, 1, 0}},
		unix.SYS_FREMOVEXATTR:  {{marks, 1, 0, 0}},
		unix.SYS_REMOVEXATTRAT: {{marks, 1, 2, 3}},
	}
	maps.Copy(all, olderCalls)
	return all
}()

// given is the effect with a call's flags.
func (e effect) given(flags uint64) effect {
	switch {
	case e == marks && flags&unix.AT_SYMLINK_NOFOLLOW != 0:
		return marksLink
	case e != opens:
		return e
	case flags&unix.O_CREAT == 0:
		return writes
	case flags&unix.O_EXCL == 0:
		return writesOrMakes
	}
	return makes
}

// filter is the program by which the kernel picks the calls to hold. It reads a struct seccomp_data, on a little-endian machine.
func filter() []unix.SockFilter {
	const numberAt, architectureAt, argumentsAt = 0, 4, 16
	load := func(at int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(at)}
	}
	hold := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
	pass := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	program := []unix.SockFilter{load(architectureAt), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: 1}, pass, load(numberAt)}
	for _, number := range slices.Sorted(maps.Keys(calls)) {
		then := []unix.SockFilter{hold}
		if o := calls[number][0]; o.effect == opens {
			ifWriting := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC, Jf: 1}
			then = []unix.SockFilter{load(argumentsAt + 8*(o.flags-1)), ifWriting, hold, pass}
		}
		program = append(append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: uint8(len(then))}), then...)
	}
	return append(program, pass)
}
