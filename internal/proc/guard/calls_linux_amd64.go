package guard

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

var olderCalls = map[uint32][]operand{
	unix.SYS_OPEN:      {{opens, 0, 1, 2}},
	unix.SYS_CREAT:     {{writesOrMakes, 0, 1, 0}},
	unix.SYS_MKDIR:     {{makes, 0, 1, 0}},
	unix.SYS_MKNOD:     {{makes, 0, 1, 0}},
	unix.SYS_SYMLINK:   {{makes, 0, 2, 0}},
	unix.SYS_LINK:      {{removes, 0, 1, 0}, {makes, 0, 2, 0}},
	unix.SYS_UNLINK:    {{removes, 0, 1, 0}},
	unix.SYS_RMDIR:     {{removes, 0, 1, 0}},
	unix.SYS_RENAME:    {{removes, 0, 1, 0}, {replaces, 0, 2, 0}},
	unix.SYS_CHMOD:     {{marks, 0, 1, 0}},
	unix.SYS_CHOWN:     {{marks, 0, 1, 0}},
	unix.SYS_LCHOWN:    {{marksLink, 0, 1, 0}},
	unix.SYS_UTIME:     {{marks, 0, 1, 0}},
	unix.SYS_UTIMES:    {{marks, 0, 1, 0}},
	unix.SYS_FUTIMESAT: {{marks, 1, 2, 0}},
}
