//! The names of the columns, and which of them the user wants.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::records::Record;
use super::{Error, Options};

/// A column of the file.
pub struct Column {
    /// Its name, which no other column has.
    pub name: String,
    /// Whether the name is from the file, and not made up from the position.
    pub is_named: bool,
    /// Whether its first cells are mostly words.
    pub starts_as_text: bool,
    /// Whether its first cells nearly all differ.
    pub starts_distinct: bool,
    /// Whether its name and its first cells both say that its numbers are dates.
    pub starts_as_dates: bool,
}

impl Column {
    /// Why this column of a table with a header, although it holds numbers, may not be a measurement.
    pub fn doubt(&self) -> Option<&'static str> {
        if !self.is_named || self.name.starts_with("Unnamed: ") {
            Some("has no name in the header")
        } else if self.is_named_as_dates() {
            Some("may hold dates")
        } else {
            None
        }
    }

    /// Whether a word of its name is "date" or "timestamp".
    pub fn is_named_as_dates(&self) -> bool {
        let mut words = self.name.split(|c: char| !c.is_alphabetic());
        words
            .any(|word| word.eq_ignore_ascii_case("date") || word.eq_ignore_ascii_case("timestamp"))
    }
}

/// Why a column is not in the result.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It holds words or dates.
    Text,
    /// It holds dates that are written as numbers.
    Dates,
    /// It comes first, under an empty header cell.
    RowNames,
    /// It holds only gaps.
    Empty,
    /// `--drop` names it.
    Dropped,
    /// `--columns` does not name it.
    NotSelected,
    /// `--color-by` names it.
    Groups,
}

/// A column that is not in the result.
#[derive(Clone, Debug, Serialize)]
pub struct Unused {
    /// Its name.
    pub name: String,
    /// Why it was left out.
    pub reason: Reason,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self.reason {
            Reason::Text => "text",
            Reason::Dates => "dates",
            Reason::RowNames => "row names",
            Reason::Empty => "empty",
            Reason::Dropped => "dropped",
            Reason::NotSelected => "not selected",
            Reason::Groups => "groups",
        };
        write!(f, "{} ({reason})", self.name)
    }
}

/// Names `width` columns. One with no name is `V` and its position; a repeat gets `_2`, `_3`...
pub fn columns(header: Option<&Record>, width: usize) -> Vec<Column> {
    let given = Vec::from_iter(
        (0..width).map(|j| String::from_utf8_lossy(header.map_or(&[], |header| header.cell(j)))),
    );
    let mut taken = HashSet::with_capacity(header.map_or(0, |_| width));
    let is_new = Vec::from_iter(
        given
            .iter()
            .map(|name| !name.is_empty() && taken.insert(&**name)),
    );
    let mut copies = HashMap::new();
    let column = |j: usize| {
        let is_named = !given[j].is_empty();
        let stem = if is_named {
            given[j].to_string()
        } else {
            format!("V{}", j + 1)
        };
        let name = if is_new[j] || !taken.contains(&*stem) {
            stem
        } else {
            let copy = copies.entry(stem.clone()).or_insert(1);
            loop {
                *copy += 1;
                let name = format!("{stem}_{copy}");
                if !taken.contains(&*name) {
                    break name;
                }
            }
        };
        Column {
            name,
            is_named,
            starts_as_text: false,
            starts_distinct: false,
            starts_as_dates: false,
        }
    };
    (0..width).map(column).collect()
}

/// Which columns are read.
pub struct Selection {
    /// The positions of the columns to read, in the order of the result.
    pub wanted: Vec<usize>,
    /// For each column of the file, why it is not read, if it is not.
    pub left_out: Vec<Option<Reason>>,
    /// The position of the column that puts the rows into groups.
    pub group: Option<usize>,
}

impl Selection {
    /// Applies `--columns` and `--drop`. Row names, groups and dates are read only if `--columns` asks.
    pub fn new(
        columns: &[Column],
        row_names: Option<usize>,
        options: &Options,
    ) -> Result<Self, Error> {
        let group = options
            .group
            .as_ref()
            .map(|name| Index::of(columns).find(name))
            .transpose()?;
        let set_aside = |j: usize| match j {
            _ if Some(j) == row_names => Some(Reason::RowNames),
            _ if Some(j) == group => Some(Reason::Groups),
            _ => columns[j].starts_as_dates.then_some(Reason::Dates),
        };
        let mut wanted = find_all(columns, &options.columns)?;
        if wanted.is_empty() {
            wanted.extend((0..columns.len()).filter(|&j| set_aside(j).is_none()));
        }
        let reason = |j| set_aside(j).or(Some(Reason::NotSelected));
        let mut left_out = Vec::from_iter((0..columns.len()).map(reason));
        wanted.retain(|&j| left_out[j].take().is_some());
        for j in find_all(columns, &options.drop)? {
            left_out[j] = Some(Reason::Dropped);
        }
        wanted.retain(|&j| left_out[j].is_none());
        Ok(Self {
            wanted,
            left_out,
            group,
        })
    }
}

/// The positions that `arguments` name. Each is one name or, failing that, a list with commas.
fn find_all(columns: &[Column], arguments: &[String]) -> Result<Vec<usize>, Error> {
    if arguments.is_empty() {
        return Ok(Vec::new());
    }
    let index = Index::of(columns);
    let mut found = Vec::new();
    for argument in arguments {
        if let Some(j) = index.get(argument) {
            found.push(j);
            continue;
        }
        for name in argument.split(',') {
            found.push(index.find(name)?);
        }
    }
    Ok(found)
}

/// Finds columns by name.
pub struct Index<'a> {
    columns: &'a [Column],
    exact: HashMap<&'a str, usize>,
    /// By the name in lower case; `None` if several have it.
    alike: OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> Index<'a> {
    /// That of `columns`.
    pub fn of(columns: &'a [Column]) -> Self {
        Self {
            columns,
            exact: columns
                .iter()
                .map(|column| &*column.name)
                .zip(0..)
                .collect(),
            alike: OnceCell::new(),
        }
    }

    /// The column with this name, or else the only one with this name in another letter case.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        self.get(name).ok_or_else(|| Error::UnknownColumn {
            name: name.trim().into(),
            known: self
                .columns
                .iter()
                .map(|column| column.name.clone())
                .collect(),
        })
    }

    fn get(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get(name).or(self.exact.get(name.trim()));
        exact.copied().or_else(|| {
            let alike = self.alike.get_or_init(|| {
                let mut alike = HashMap::new();
                for (j, column) in self.columns.iter().enumerate() {
                    let entry = alike.entry(column.name.to_lowercase());
                    entry.and_modify(|only| *only = None).or_insert(Some(j));
                }
                alike
            });
            *alike.get(&name.trim().to_lowercase())?
        })
    }
}
