//! Makes threads meet, wait and panic inside equations.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

/// It is given an attribute's name and a cell's number.
pub type Script = Arc<dyn Fn(&str, usize) + Send + Sync>;

pub fn idle() -> Script {
    Arc::new(|_, _| ())
}

/// Calls `action` in the first run of each of these equations.
pub fn once(points: &[(&'static str, usize)], action: impl Fn() + Send + Sync + 'static) -> Script {
    let points = Vec::from_iter(points.iter().map(|&point| (point, AtomicBool::new(false))));
    Arc::new(move |name, number| {
        if points
            .iter()
            .any(|(point, has_run)| *point == (name, number) && !has_run.swap(true, Ordering::SeqCst))
        {
            action();
        }
    })
}

/// Holds the first run of each of these equations until all have begun.
pub fn meet(points: &[(&'static str, usize)]) -> Script {
    let barrier = Barrier::new(points.len());
    once(points, move || _ = barrier.wait())
}

/// A number that equations and tests share.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub fn add(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) {
        let start = Instant::now();
        while self.get() < count {
            assert!(start.elapsed() < Duration::from_secs(60), "the count stays at {}", self.get());
            thread::yield_now();
        }
    }
}

/// Long enough for other threads to block, most of the time. No test depends on that.
pub fn linger() {
    thread::sleep(Duration::from_millis(20));
}

/// The results of `work` on this many threads.
pub fn on_threads<R: Send>(count: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(
            (0..count).map(|index| (index, &work)).map(|(it, work)| scope.spawn(move || work(it))),
        );
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
