//! Parallel loops share the pool with the host, and run when threads cannot start.

use core_mat::{Mat, threads};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

const PAUSE: Duration = Duration::from_micros(50);

/// So many pauses mean that what is waited for will never come.
const FOREVER: usize = 200_000;

fn wait_for(ready: impl Fn() -> bool) {
    let paused = |_| ready() || (thread::sleep(PAUSE), false).1;
    assert!((0..FOREVER).any(paused), "it never came");
}

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
}

/// Runs the named test in a process of its own, after these shell commands. Says if this is that.
#[cfg(target_os = "linux")]
fn is_run_after(setup: &str, test: &str) -> bool {
    if let Ok(wanted) = std::env::var("SCREE_SETUP") {
        return wanted == setup;
    }
    let script = format!("{setup}; exec \"$0\" --exact threads::{test} --test-threads=1");
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", &script])
        .arg(std::env::current_exe().unwrap());
    let output = shell.env("SCREE_SETUP", setup).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains("1 passed") && output.stderr.is_empty(),
        "{setup}: {output:?}"
    );
    false
}

#[test]
fn a_helper_gives_way_between_items_and_between_loops() {
    let _alone = crate::alone();
    for (loops, items) in [(1, FOREVER), (FOREVER / 4, 4)] {
        let (pool, has_run) = (pool(2), AtomicBool::new(false));
        let (helped, waited) = (AtomicBool::new(false), AtomicUsize::new(0));
        let item = |leader, _| {
            helped.fetch_or(thread::current().id() != leader, SeqCst);
            if !has_run.load(SeqCst) {
                waited.fetch_add(1, SeqCst);
                thread::sleep(PAUSE);
            }
        };
        let solve = || {
            let leader = thread::current().id();
            (0..loops).for_each(|_| threads::for_each(usize::MAX, 0..items, |k| item(leader, k)));
        };
        thread::scope(|scope| {
            scope.spawn(|| pool.install(solve));
            wait_for(|| helped.load(SeqCst));
            pool.install(|| has_run.store(true, SeqCst));
        });
        assert!(waited.into_inner() < FOREVER / 2);
    }
}

#[test]
fn every_item_is_done_once_although_helpers_come_and_go() {
    let (_alone, pool) = (crate::alone(), pool(4));
    let counts = Vec::from_iter((0..600).map(|_| AtomicUsize::new(0)));
    let item = |count: &AtomicUsize| {
        count.fetch_add(1, SeqCst);
        thread::sleep(PAUSE);
    };
    pool.install(|| {
        rayon::join(
            || threads::for_each(usize::MAX, &counts, item),
            || threads::for_each_pinned(threads::Direction::Backward, usize::MAX, &counts, item),
        )
    });
    assert!(counts.into_iter().all(|count| count.into_inner() == 2));
}

#[test]
fn a_panic_ends_its_own_loop_and_no_other() {
    let _alone = crate::alone();
    pool(2).install(|| {
        let (leader, inside) = (thread::current().id(), AtomicUsize::new(0));
        for leader_panics in [false, true] {
            inside.store(0, SeqCst);
            let outcome = catch_unwind(|| {
                threads::for_each(usize::MAX, 0..2, |_| {
                    inside.fetch_add(1, SeqCst);
                    wait_for(|| inside.load(SeqCst) == 2);
                    if leader_panics || thread::current().id() != leader {
                        std::panic::resume_unwind(Box::new("planned"));
                    }
                })
            });
            assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"planned"));
            threads::for_each(usize::MAX, 0..2, |_| ());
        }
    });
}

#[test]
fn parts_are_added_in_order() {
    let _alone = crate::alone();
    // In any other order, some of the ones would survive.
    let terms = [1e20, 1.0, 1.0, 1.0, -1e20, 0.0];
    for (threads, (m, n)) in [(1, (3, 2)), (3, (5000, 1)), (3, (7, 9000))] {
        let mut sum = Mat::from_fn(m, n, |_, _| f64::NAN);
        let own = Mat::from_fn(m, n, |i, j| (i + m * j) as f64);
        let summed = pool(threads).install(|| {
            threads::sum_of_parts(sum.view_mut(), 6, usize::MAX, &|part, mut sum| {
                let term = &own * f64::from(part == 5);
                (0..n).for_each(|j| (0..m).for_each(|i| sum[(i, j)] += terms[part] + term[(i, j)]));
                Some(())
            })
        });
        assert!(summed.is_some() && sum == own);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn callers_from_outside_leave_a_thread_of_the_pool_free() {
    let test = "callers_from_outside_leave_a_thread_of_the_pool_free";
    if !is_run_after("export RAYON_NUM_THREADS=3", test) {
        return;
    }
    let (inside, has_run) = (AtomicUsize::new(0), AtomicBool::new(false));
    let endless = |_| {
        inside.fetch_add(1, SeqCst);
        wait_for(|| has_run.load(SeqCst));
    };
    thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| threads::for_each(usize::MAX, 0..3, endless)));
        wait_for(|| inside.load(SeqCst) >= 4 + 2);
        thread::sleep(100 * PAUSE);
        rayon::join(|| has_run.store(true, SeqCst), || ());
    });
    assert_eq!(rayon::current_num_threads(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn the_global_pool_is_the_hosts_until_a_loop_needs_it() {
    if is_run_after("true", "the_global_pool_is_the_hosts_until_a_loop_needs_it") {
        decomp::svd(&Mat::<f64>::identity(5, 5)).unwrap();
        assert_eq!(pool(2).install(|| threads::count(usize::MAX)), 2);
        ThreadPoolBuilder::new()
            .num_threads(5)
            .build_global()
            .unwrap();
        assert_eq!(threads::count(usize::MAX), 5);
    }
}

#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_solver_runs_on_the_threads_that_can_start() {
    for (limit, stack, expected) in [
        // There is room for no thread's heap, and for a few.
        ("-v 300000", 2 << 20, 1..=1),
        ("-v 1200000", 2 << 20, 4..=4),
        ("-d 100000", 2 << 20, 8..=8),
        // No thread starts, and only the first few do.
        ("-v 20000000", 1_u64 << 40, 1..=1),
        ("-v 3000000", 320 << 20, 2..=5),
    ] {
        let setup = format!("ulimit {limit}; export RAYON_NUM_THREADS=64 RUST_MIN_STACK={stack}");
        if is_run_after(&setup, "a_solver_runs_on_the_threads_that_can_start") {
            let a = Mat::from_fn(300, 300, |i, j| f64::from(i == j) + 1.0);
            assert!((decomp::svd(&a).unwrap().s[0] - 301.0).abs() < 1e-10);
            let count = threads::count(usize::MAX);
            assert!(expected.contains(&count), "{count}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_caps_the_threads_and_a_forked_child_has_one() {
    unsafe extern "C" {
        fn fork() -> i32;
        safe fn wait(status: &mut i32) -> i32;
        safe fn _exit(status: i32) -> !;
    }
    let name = "a_limit_caps_the_threads_and_a_forked_child_has_one";
    if is_run_after("export RAYON_NUM_THREADS=4", name) {
        for (limit, expected) in [(1, 1), (3, 3), (usize::MAX, 4)] {
            threads::set_limit(limit);
            assert_eq!(threads::count(usize::MAX), expected);
        }
        let a = Mat::from_fn(300, 300, |i, j| f64::from(i == j) + 1.0);
        let before = decomp::svd(&a);
        // SAFETY: the child only computes and allocates, which the C library allows, and then exits.
        if unsafe { fork() } == 0 {
            _exit(i32::from(
                threads::count(usize::MAX) != 1 || decomp::svd(&a) != before,
            ));
        }
        let mut status = -1;
        assert!(wait(&mut status) > 0 && status == 0, "{status}");
    }
}
