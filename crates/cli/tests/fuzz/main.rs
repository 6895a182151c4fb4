//! Runs the program on damaged files, under caps on time and memory.
//!
//! A seed picks a sound file from [`samples`], changes it by [`mutate`], and picks a command. The
//! program must then give a result or an error message: never a panic, a hang or a signal.
//! `cargo xtask fuzz` sets `FUZZ_FROM` and `FUZZ_COUNT` for a longer run, or to replay one seed.

#![cfg(unix)]

mod mutate;
mod samples;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

use self::mutate::pick;
use self::samples::{Kind, Samples, TABLE};

const SCREE: &str = env!("CARGO_BIN_EXE_scree");
/// 20 s of processor time, 500 MB of memory, and no core file.
const CAPPED: &str = "ulimit -t 20; ulimit -d 500000; ulimit -c 0; exec \"$@\"";
/// A run that waits for ever uses no processor time, so it gets this many milliseconds.
const PATIENCE: u32 = 120_000;

#[test]
fn damaged_files_give_a_result_or_an_error() {
    let setting = |name, default| std::env::var(name).map_or(default, |n| n.parse().unwrap());
    let (from, count): (u64, u64) = (setting("FUZZ_FROM", 0), setting("FUZZ_COUNT", 1500));
    let samples = Samples::new();
    let outcomes = Vec::from_par_iter((from..from + count).into_par_iter().map(|seed| {
        try_seed(seed, &samples).inspect_err(|fault| println!("FAILED seed {seed}: {fault}"))
    }));
    let tally = |outcome| outcomes.iter().filter(|&found| *found == outcome).count();
    let (results, errors) = (tally(Ok(true)), tally(Ok(false)));
    println!("{count} files: {results} gave a result, and {errors} an error");
    assert_eq!(
        results + errors,
        outcomes.len(),
        "to replay one: cargo xtask fuzz --from SEED --count 1"
    );
    // Were nearly all refused, or nearly all read, the run would say little.
    assert!(count < 500 || 10 * results.min(errors) > outcomes.len());
}

/// Whether the program gave a result. If it did wrong, its folder is kept.
fn try_seed(seed: u64, samples: &Samples) -> Result<bool, String> {
    let random = &mut Random::seed_from_u64(seed);
    let (kind, sound) = samples.pick(random);
    let words = command(kind, random);
    let folder = tempfile::Builder::new()
        .prefix("scree-fuzz-")
        .tempdir()
        .unwrap();
    let write = |name, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    write("input", &mutate::damaged(kind, sound, random));
    write("table", TABLE.as_bytes());
    write("model", &samples.model);
    judge(folder.path(), &words)
        .map_err(|fault| format!("in {}, scree {words}: {fault}", folder.keep().display()))
}

fn command(kind: Kind, random: &mut Random) -> String {
    const ON_NUMBERS: [&str; 25] = [
        "pca input --components 2 --rotate varimax --cos2 out.csv --report out.html",
        "project model input --report out.html",
        "regress input --response V2 --cross-validate --report out.html --residuals out.csv",
        "regress input --response mass --categories site --save out.json",
        "svd input --rank 1 --smallest",
        "eigen input --rank 1 --near 1",
        "eigen input --mass input",
        "solve input input -o out.csv",
        "impute input -o out --save out.json",
        "pca input",
        "pca input --scale --scores out.csv --save out.json",
        "pca input --components 2 --scores out.mtx",
        "pca input --variance 0.9 --report out.html --color-by V1",
        "pca input --report out.html",
        "project model input -o out.tsv",
        "project model input -o out.npy --columns V1,V2,V3",
        "svd input --left out.npy",
        "svd input --rank 1 --right out.csv",
        "eigen input --vectors out.csv",
        "eigen input --rank 2",
        "regress input --response V2",
        "regress input --response mass --components 1 --scale",
        "approx input -o out",
        "approx input -o out --rank 1",
        "impute input -o out --report out.html",
    ];
    const MISSING: [&str; 3] = ["", " --missing drop", " --missing impute"];
    const RARE: [&str; 14] = [
        " --transpose",
        " --log",
        " --columns 2:",
        " --drop *e",
        " --header",
        " --no-header",
        " --skip 1",
        " --separator space",
        " --separator ;",
        " --decimal comma",
        " --encoding utf-16le",
        " --encoding shift_jis",
        " --na 1",
        " --drop V1",
    ];
    let job = match kind {
        Kind::Documents => pick(
            random,
            &[
                "lsa input",
                "lsa input --query tree --components 2",
                "lsa input table --scores out.csv",
                "topics input --passes 3",
            ],
        ),
        Kind::Model => "project input table -o out.csv",
        Kind::Regression => "predict input table -o out.csv",
        Kind::Imputer => "impute table --na 35 --model input -o out.csv",
        Kind::Long => "pca input --pivot site,what,x --scores out.csv",
        Kind::Parquet | Kind::Workbook if pick(random, &[true, false]) => pick(
            random,
            &[
                "pca input --scores out.csv",
                "impute input -o out.csv",
                "lsa input --column note",
            ],
        ),
        _ => pick(random, &ON_NUMBERS),
    };
    let mut words = String::from(job) + pick(random, &["", " --json"]);
    let reads_documents = job.starts_with("lsa") || job.starts_with("topics");
    if !reads_documents && !job.starts_with("impute") && !job.starts_with("solve") {
        words += pick(random, &MISSING);
    }
    if !reads_documents
        && !matches!(kind, Kind::Model | Kind::Long)
        && pick(random, &[true, false, false, false])
    {
        words += pick(random, &RARE);
    }
    words
}

fn judge(folder: &Path, words: &str) -> Result<bool, String> {
    let status = run_capped(folder, words).ok_or("it never ended")?;
    let read =
        |name| fs::read_to_string(folder.join(name)).map_err(|cause| format!("{name}: {cause}"));
    let (out, err) = (read("stdout")?, read("stderr")?);
    let is_result = match words.contains("--json") {
        true => serde_json::from_str::<serde_json::Value>(&out).is_ok(),
        false => !out.is_empty(),
    };
    let is_error = err
        .lines()
        .last()
        .is_some_and(|line| line.starts_with("error: "));
    match status.code() {
        Some(0) if is_result => Ok(true),
        Some(1) if is_error && out.is_empty() => Ok(false),
        _ => Err(format!("{status}: {err:.400}")),
    }
}

fn run_capped(folder: &Path, words: &str) -> Option<ExitStatus> {
    let create = |name| File::create(folder.join(name)).unwrap();
    let mut child = Command::new("sh")
        .args(["-c", CAPPED, "sh", SCREE])
        .args(words.split(' '))
        .current_dir(folder)
        .env("RAYON_NUM_THREADS", "2")
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::null())
        .stdout(create("stdout"))
        .stderr(create("stderr"))
        .spawn()
        .unwrap();
    for _ in 0..PATIENCE {
        if let Some(status) = child.try_wait().unwrap() {
            return Some(status);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    None
}
