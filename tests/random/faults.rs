//! Chooses the cases, injects panics into equations, and makes threads meet inside them.

use std::cell::RefCell;
use std::sync::Barrier;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, process, thread};

use fastrand::Rng;

/// The payload of an injected panic.
pub const INJECTED: &str = "injected";

thread_local! {
    /// How many steps this thread takes before each of its coming panics, the next one last.
    pub static FUSES: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    /// Decides where a thread of `race` lets others run.
    static JITTER: RefCell<Option<Rng>> = const { RefCell::new(None) };
}

/// A point at which a panic may be injected. It bypasses the hook, which would print it.
pub fn step() {
    match JITTER.with_borrow_mut(|rng| rng.as_mut().map(|rng| rng.u8(..))) {
        // That is long enough for a survey to be shared.
        Some(0..4) => thread::sleep(Duration::from_micros(60)),
        Some(4..96) => thread::yield_now(),
        _ => {}
    }
    FUSES.with_borrow_mut(|fuses| {
        if fuses.pop_if(|steps| *steps == 0).is_some() {
            panic::resume_unwind(Box::new(INJECTED));
        }
        fuses.last_mut().into_iter().for_each(|steps| *steps -= 1);
    });
}

/// Runs `work` on 2 to 64 threads at once, each with a generator of its own. A hang ends the process.
pub fn race<R: Send>(seed: u64, rng: &mut Rng, work: impl Fn(Rng) -> R + Sync) -> Vec<R> {
    let count = if rng.u8(..16) == 0 { rng.usize(9..=64) } else { rng.usize(2..=8) };
    let (start, (running, ended)) = (Barrier::new(count), mpsc::channel::<()>());
    thread::scope(|scope| {
        let spawn = |_| {
            let (mut rng, running, start, work) = (rng.fork(), running.clone(), &start, &work);
            scope.spawn(move || {
                let _running = running;
                JITTER.set(Some(rng.fork()));
                start.wait();
                work(rng)
            })
        };
        let threads = Vec::from_iter((0..count).map(spawn));
        drop(running);
        if ended.recv_timeout(Duration::from_secs(120)) == Err(RecvTimeoutError::Timeout) {
            _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("AG_SEED={seed} hangs\n").as_bytes(),
            );
            process::exit(1);
        }
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// How many cases a test runs by default.
pub const ALONE: u64 = 500;
pub const ON_THREADS: u64 = 100;

/// The seeds of the cases to run.
pub fn seeds(cases: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("it is a number"));
    let first = setting("AG_SEED").unwrap_or(0);
    first..first + setting("AG_CASES").unwrap_or(cases)
}
