//! Cerebrum's switch. It becomes a module of each library and program of the workspace, in any edition and under `no_std`.
//!
//! It is set and heard through files, which a child process with an empty environment finds too.
#![allow(dead_code, unused_extern_crates, unused_qualifications)]

extern crate std;

use self::std::cell::Cell;
use self::std::fs::OpenOptions;
use self::std::io::Write;
use self::std::path::PathBuf;
use self::std::sync::atomic::{AtomicU64, Ordering};
use self::std::sync::OnceLock;
use self::std::time::{Duration, Instant};

/// This is mostFunctions in schema.go.
const FUNCTIONS: usize = 4096;

/// A mutant of 0 is none. Past both its limit of turns and the `deadline`, a function counts as endless.
struct Setting {
    mutant: u64,
    function: u64,
    deadline: Instant,
    log: PathBuf,
}

static TURNS: [AtomicU64; FUNCTIONS] = [const { AtomicU64::new(0) }; FUNCTIONS];

static LIMITS: [AtomicU64; FUNCTIONS] = [const { AtomicU64::new(0) }; FUNCTIONS];

self::std::thread_local! {
    static ENTERED: [Cell<bool>; FUNCTIONS] = const { [const { Cell::new(false) }; FUNCTIONS] };
}

/// One build may serve several workers.
fn home() -> PathBuf {
    self::std::env::var_os("CEREBRUM_PROBE").map_or_else(|| PathBuf::from(env!("CEREBRUM_PROBE")), PathBuf::from)
}

fn setting() -> &'static Setting {
    static SETTING: OnceLock<Setting> = OnceLock::new();
    SETTING.get_or_init(|| {
        let bytes = self::std::fs::read(home().join("setting")).unwrap_or_default();
        let mut numbers = bytes.chunks(8).map(|number| number.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte)));
        let mut next = || numbers.next().unwrap_or(0);
        let setting = Setting { mutant: next(), function: next(), deadline: Instant::now() + Duration::from_millis(next()), log: home().join("log") };
        for (limit, number) in LIMITS.iter().zip(numbers) {
            limit.store(number, Ordering::Relaxed);
        }
        setting
    })
}

/// Appends a line in one write, which is cut if the thread's name is very long. Nothing is allocated for it.
fn log(what: &str, function: usize, turns: u64) {
    let what = self::std::env::var_os("CEREBRUM_BUILDING").map_or(what, |_| "built");
    let mut line = [b'\n'; 1024];
    let mut rest = &mut line[..1023];
    let _ = writeln!(rest, "{} {} {} {}", what, function, turns, self::std::thread::current().name().unwrap_or(""));
    let length = 1024 - rest.len();
    if let Ok(mut file) = OpenOptions::new().append(true).open(&setting().log) {
        let _ = file.write_all(&line[..length]);
    }
}

/// Starts a function, and says which of its bodies to run.
pub(crate) fn enter(function: usize) -> u64 {
    let setting = setting();
    let watched = setting.mutant == 0 || setting.function == function as u64;
    if watched && !ENTERED.with(|entered| entered[function].replace(true)) {
        log("entered", function, 0);
    }
    turn(function);
    setting.mutant
}

/// Counts a call, or a turn of a loop.
pub(crate) fn turn(function: usize) {
    let setting = setting();
    let turns = TURNS[function].fetch_add(1, Ordering::Relaxed) + 1;
    if setting.mutant == 0 && turns >= 32 && turns & (turns - 1) == 0 {
        log("turned", function, turns);
    } else if setting.mutant != 0 && turns & 0xfff == 0 && turns >= LIMITS[function].load(Ordering::Relaxed) && Instant::now() > setting.deadline {
        log("looped", function, turns);
        self::std::process::exit(101);
    }
}
