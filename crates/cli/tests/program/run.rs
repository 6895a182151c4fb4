//! Starts the program and checks what it printed.

use std::process::{Command, Output};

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

    /// Checks that standard error is empty.
    #[track_caller]
    pub fn is_quiet(&self) {
        assert_eq!(self.err, "");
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
