//! The names of the columns, and which of them the user wants.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::cell::to_text;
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
}

impl Column {
    /// Why this column, although it holds numbers, may not be a measurement.
    pub fn doubt(&self, has_header: bool) -> Option<&'static str> {
        let name = self.name.to_lowercase();
        let mut words = name.split(|c: char| !c.is_alphabetic());
        if has_header && (!self.is_named || name.starts_with("unnamed: ")) {
            Some("has no name in the header")
        } else if words.any(|word| matches!(word, "date" | "timestamp")) {
            Some("may hold dates")
        } else {
            None
        }
    }
}

/// Why a column is not in the result.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It holds words or dates.
    Text,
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
    let given = |j| {
        header
            .map(|header| to_text(header.cell(j)))
            .unwrap_or_default()
    };
    let mut taken: HashSet<_> = (0..width).map(given).collect();
    let mut seen = HashSet::new();
    let mut copies = HashMap::new();
    let column = |j| {
        let mut name = given(j);
        let is_named = !name.is_empty();
        if !is_named || !seen.insert(name.clone()) {
            let stem = if is_named {
                name
            } else {
                format!("V{}", j + 1)
            };
            name = stem.clone();
            let copy = copies.entry(stem.clone()).or_insert(1);
            while !taken.insert(name.clone()) {
                *copy += 1;
                name = format!("{stem}_{copy}");
            }
        }
        Column {
            name,
            is_named,
            starts_as_text: false,
            starts_distinct: false,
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
    /// Applies `--columns` and `--drop`. Row names and groups are read only if `--columns` asks.
    pub fn new(
        columns: &[Column],
        row_names: Option<usize>,
        options: &Options,
    ) -> Result<Self, Error> {
        let group = options
            .group
            .as_ref()
            .map(|name| find(columns, name))
            .transpose()?;
        let mut wanted = find_all(columns, &options.columns)?;
        if wanted.is_empty() {
            wanted.extend((0..columns.len()).filter(|&j| ![row_names, group].contains(&Some(j))));
        }
        let mut left_out = vec![Some(Reason::NotSelected); columns.len()];
        if let Some(j) = group {
            left_out[j] = Some(Reason::Groups);
        }
        if let Some(j) = row_names {
            left_out[j] = Some(Reason::RowNames);
        }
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
    let names = columns.iter().map(|column| column.name.as_str());
    let exact: HashMap<_, _> = names.zip(0..).collect();
    let find = |columns, name: &str| {
        exact
            .get(name)
            .map_or_else(|| find(columns, name), |&j| Ok(j))
    };
    let mut found = Vec::new();
    for argument in arguments {
        if let Ok(j) = find(columns, argument) {
            found.push(j);
            continue;
        }
        for name in argument.split(',') {
            found.push(find(columns, name)?);
        }
    }
    Ok(found)
}

/// The column with this name, or else the only one with this name in another letter case.
pub fn find(columns: &[Column], name: &str) -> Result<usize, Error> {
    let name = name.trim();
    if let Some(j) = columns.iter().position(|column| column.name == name) {
        return Ok(j);
    }
    let lower = name.to_lowercase();
    let mut alike = (0..columns.len()).filter(|&j| columns[j].name.to_lowercase() == lower);
    match (alike.next(), alike.next()) {
        (Some(j), None) => Ok(j),
        _ => Err(Error::UnknownColumn {
            name: name.into(),
            known: columns.iter().map(|column| column.name.clone()).collect(),
        }),
    }
}
