//! Starts the program and checks what it printed.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// A table in the plainest form. Other forms of it must give the same result.
pub const PLAIN: &str = "\
site,depth,mass,age
North,1.5,20,3
South,2.25,35,1
East,-0.5,12,4
West,4,50,9
Hill,3.5,41,2
";

/// The program, with no arguments yet.
pub fn scree() -> Command {
    Command::new(env!("CARGO_BIN_EXE_scree"))
}

/// Runs `command` with `input` on a pipe. Its standard output goes where the caller has said.
pub fn piped(command: &mut Command, input: &str) -> Run {
    let command = command.stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let pipe = child.stdin.as_mut().unwrap();
    pipe.write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

/// Runs `scree pca` on a file that holds `bytes`.
pub fn pca(bytes: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    std::fs::write(&path, bytes).unwrap();
    scree()
        .arg("pca")
        .arg(path)
        .args(flags)
        .output()
        .unwrap()
        .into()
}

/// The same with `--json`.
pub fn json(bytes: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    pca(bytes, &[flags, &["--json"]].concat())
}

/// A folder in which to run commands.
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// One that holds a single file.
    pub fn with(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self(tempfile::tempdir().unwrap()).and(name, bytes)
    }

    /// Adds a file.
    pub fn and(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The program, with arguments that are separated by spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = scree();
        command.current_dir(&self.0).args(words.split(' '));
        command
    }

    pub fn run(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }

    /// Runs a line of shell, in which `$0` is the program.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> Run {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).arg(scree().get_program());
        shell.current_dir(&self.0).output().unwrap().into()
    }

    /// The result of a command that is run with `--json`.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.run(&format!("{words} --json")).result()
    }

    #[track_caller]
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The rows of a CSV file of numbers alone.
    #[track_caller]
    pub fn matrix(&self, name: &str) -> Vec<Vec<f64>> {
        let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        self.text(name).lines().map(row).collect()
    }

    /// The names of its files, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }
}

/// A number from −1 to 1 that looks random, and depends on `i` and `j` alone.
pub fn noise(i: usize, j: usize) -> f64 {
    let mut bits = ((i as u64) << 20 | j as u64).wrapping_add(1);
    for _ in 0..3 {
        bits = bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits ^= bits >> 29;
    }
    (bits % 20001) as f64 / 10000.0 - 1.0
}

/// Lines of cells, separated by commas.
pub fn lines<T: ToString>(rows: usize, columns: usize, cell: impl Fn(usize, usize) -> T) -> String {
    let line = |i| Vec::from_iter((0..columns).map(|j| cell(i, j).to_string())).join(",") + "\n";
    (0..rows).map(line).collect()
}

/// A JSON list of numbers.
#[track_caller]
pub fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// Checks that each number is within `tolerance` of the one expected.
#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(
        is_near && found.len() == expected.len(),
        "{found:?} is not {expected:?}"
    );
}

/// What one run left behind.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    /// The JSON of a run that succeeded.
    #[track_caller]
    pub fn result(&self) -> Value {
        assert_eq!(self.code, Some(0), "{self:?}");
        serde_json::from_str(&self.out).unwrap()
    }

    /// Checks that the numbers are those of `plain`, bit for bit.
    #[track_caller]
    pub fn has_numbers_of(self, plain: &str) -> Self {
        let (found, expected) = (self.result(), json(plain, &[]).result());
        for key in ["rows", "mean", "variance", "loadings"] {
            assert!(!expected[key].is_null());
            assert_eq!(found[key], expected[key], "{key} of {self:?}");
        }
        self
    }

    /// Checks the names of the columns used.
    #[track_caller]
    pub fn uses(self, names: &[&str]) -> Self {
        assert_eq!(self.result()["columns"], Value::from(names), "{self:?}");
        self
    }

    /// Checks that the numbers and names are those of [`PLAIN`].
    #[track_caller]
    pub fn reads_as_plain(self) -> Self {
        self.has_numbers_of(PLAIN).uses(&["depth", "mass", "age"])
    }

    /// Checks that standard error has `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.err.contains(words), "no {words:?} in {self:?}");
        self
    }

    /// Checks that standard error has nothing but the note that one column outweighs the rest.
    #[track_caller]
    pub fn is_quiet(&self) {
        let is_news = |line: &&str| !line.contains("of the variance, so");
        assert_eq!(self.err.lines().find(is_news), None);
    }

    /// Checks that the run ended in an error with `words`, and printed no result.
    #[track_caller]
    pub fn fails(self, words: &str) -> Self {
        assert!(
            matches!(self.code, Some(1 | 2)) && self.out.is_empty(),
            "{self:?}"
        );
        self.says(words)
    }
}
