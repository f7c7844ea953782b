package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that first let a file move between directories, without which few builds work, that guard truncation, and signals.
const movesABI, truncationABI, signalsABI = 2, 3, 6

var landlockABI = sync.OnceValue(func() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
})

// Sandbox names the system's means of confining a command, or says why it has none.
func Sandbox() (string, error) {
	if landlockABI() < movesABI {
		return "", errors.New("it needs Linux 5.19 or later, with Landlock switched on")
	}
	return "landlock", nil
}

// devices hold nothing that outlasts a test, but for shared memory, which Python's multiprocessing needs.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

// startConfined starts a command from a thread that has confined itself, which costs far less than a second program that does so. The
// thread ends at release, and not before, since its end would kill the command.
func startConfined(cmd *exec.Cmd, writable []string) (t *tree, release func(), err error) {
	started, released := make(chan struct{}), make(chan struct{})
	go func() {
		runtime.LockOSThread() // It is never unlocked, so that nothing else runs on it.
		if err = confineThread(writable); err != nil {
			err = fmt.Errorf("start the sandbox: %w", err)
		} else {
			t, err = start(cmd)
		}
		close(started)
		<-released
	}()
	<-started
	return t, func() { close(released) }, err
}

func confineThread(writable []string) error {
	var ofFiles uint64 = unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	if landlockABI() >= truncationABI {
		ofFiles |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: ofFiles | unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_SYM}
	if landlockABI() >= signalsABI {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for _, path := range slices.Concat(writable, devices) {
		if err := allow(ruleset, path, handled.Handled_access_fs, ofFiles); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allow leaves out a path that is not there.
func allow(ruleset uintptr, path string, ofDirectory, ofFile uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // Nothing can be written there then.
	}
	defer func() { _ = unix.Close(fd) }()
	var found unix.Stat_t
	if err := unix.Fstat(fd, &found); err != nil {
		return err
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: ofFile, Parent_fd: int32(fd)}
	if found.Mode&unix.S_IFMT == unix.S_IFDIR {
		rule.Allowed_access = ofDirectory
	}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
