package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"cerebrum/internal/proc/guard"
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

// jail is a thread that has confined itself, and starts commands. That costs far less than a second program which does so. Its end would kill
// its command.
type jail struct {
	policy guard.Policy
	// files tells whether the policy's paths still lead where they did, since Landlock's rules are about files and not names.
	files   [][2]uint64
	guarded bool
	jobs    chan func()
}

// lastJail is kept by a supervisor, which runs one command at a time and mostly the same worker's. Making one takes as long as starting a process.
var lastJail *jail

func startConfined(cmd *exec.Cmd, p guard.Policy) (t *tree, err error) {
	files := make([][2]uint64, len(p.Writable))
	for i, path := range p.Writable {
		if found := new(unix.Stat_t); unix.Stat(path, found) == nil {
			files[i] = [2]uint64{found.Dev, found.Ino}
		}
	}
	p.Writable = slices.Concat(p.Writable, devices)
	if lastJail == nil || !reflect.DeepEqual(lastJail.policy, p) || !slices.Equal(lastJail.files, files) {
		if lastJail != nil {
			close(lastJail.jobs)
		}
		if lastJail, err = newJail(p, files); err != nil {
			return nil, fmt.Errorf("start the sandbox: %w", err)
		}
	}
	if !lastJail.guarded {
		p.Unguarded()
	}
	lastJail.do(func() { t, err = start(cmd) })
	return t, err
}

func newJail(p guard.Policy, files [][2]uint64) (_ *jail, err error) {
	j := &jail{policy: p, files: files, jobs: make(chan func())}
	go func() {
		runtime.LockOSThread() // It is never unlocked, so that nothing else runs on it.
		for job := range j.jobs {
			job()
		}
	}()
	j.do(func() {
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return
		}
		writable := p.Writable
		if j.guarded = !p.NoGuard && guard.Install(p) == nil; j.guarded {
			writable = p.Opened()
		}
		err = confineThread(writable)
	})
	if err != nil {
		close(j.jobs)
		return nil, err
	}
	return j, nil
}

func (j *jail) do(job func()) {
	done := make(chan struct{})
	j.jobs <- func() { job(); close(done) }
	<-done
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
	for _, path := range writable {
		if err := allow(ruleset, path, handled.Handled_access_fs, ofFiles); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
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
