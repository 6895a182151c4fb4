//! The names of the columns, and which of them the user wants.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::cell::to_text;
use super::error::{Error, Reason, Unused};
use super::options::Options;
use super::records::Record;

/// A column of the file.
#[derive(Default)]
pub struct Column {
    /// Its name, which no other column has.
    pub name: String,
    /// Whether the name is from the file, and not made up from the position.
    pub is_named: bool,
    /// Whether its first cells are mostly words.
    pub starts_as_text: bool,
    /// Whether its first cells nearly all differ.
    pub starts_distinct: bool,
    /// Whether its name and its first cells both say that its numbers are labels, and of what kind.
    pub starts_as_labels: Option<Reason>,
}

impl Column {
    /// The column, as one that is left out for `reason`.
    pub fn unused(&self, reason: Reason) -> Unused {
        let name = self.name.clone();
        Unused { name, reason }
    }

    /// Why this column of numbers, in a table with a header, may not be a measurement.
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
        (self.words()).any(|word| matches!(&*word.to_lowercase(), "date" | "timestamp"))
    }

    /// Whether a word of its name is "id", also as in `sampleId` and `SampleID`.
    pub fn is_named_as_identifiers(&self) -> bool {
        self.words().any(|word| {
            let stem = word.strip_suffix("Id").or(word.strip_suffix("ID"));
            word.eq_ignore_ascii_case("id") || stem.is_some_and(|s| s.ends_with(char::is_lowercase))
        })
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.name.split(|c: char| !c.is_alphabetic())
    }
}

/// Names `width` columns. One with no name is `V` and its position; a repeat gets `_2`, `_3`...
pub fn columns(header: Option<&Record>, width: usize) -> Vec<Column> {
    let given = Vec::from_iter((0..width).map(|j| to_text(header.map_or(&[], |row| row.cell(j)))));
    let named = given
        .iter()
        .zip(0..width)
        .filter(|(name, _)| !name.is_empty());
    let first_with: HashMap<_, _> = named.rev().collect();
    let mut copies = HashMap::new();
    let column = |j: usize| {
        let is_named = !given[j].is_empty();
        let stem = match is_named {
            true => given[j].clone(),
            false => format!("V{}", j + 1),
        };
        let mut name = stem.clone();
        while first_with.get(&name).is_some_and(|&first| first != j) {
            let copy = copies.entry(stem.clone()).or_insert(1);
            *copy += 1;
            name = format!("{stem}_{copy}");
        }
        Column {
            name,
            is_named,
            ..Column::default()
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
    /// Applies `--columns` and `--drop`. Labels and groups are read only if `--columns` asks.
    pub fn new(columns: &[Column], options: &Options) -> Result<Self, Error> {
        let index = Index::of(columns);
        let group = options.group.as_ref().map(|name| index.find(name));
        let group = group.transpose()?;
        let grouped = |j| (Some(j) == group).then_some(Reason::Groups);
        let set_aside = |j: usize| grouped(j).or(columns[j].starts_as_labels);
        let mut wanted = index.find_all(&options.columns)?;
        if wanted.is_empty() {
            wanted.extend((0..columns.len()).filter(|&j| set_aside(j).is_none()));
        }
        let reason = |j| set_aside(j).or(Some(Reason::NotSelected));
        let mut left_out = Vec::from_iter((0..columns.len()).map(reason));
        wanted.retain(|&j| left_out[j].take().is_some());
        for j in index.find_all(&options.drop)? {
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

/// Finds columns by name. Its maps are made when they are first needed.
pub struct Index<'a> {
    columns: &'a [Column],
    exact: OnceCell<HashMap<&'a str, usize>>,
    /// By the name in lower case; `None` if several have it.
    alike: OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> Index<'a> {
    /// That of `columns`.
    pub fn of(columns: &'a [Column]) -> Self {
        let (exact, alike) = Default::default();
        Self {
            columns,
            exact,
            alike,
        }
    }

    /// The column with this name, or else the only one with this name in another letter case.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        self.get(name).ok_or_else(|| Error::UnknownColumn {
            name: name.trim().into(),
            known: self.names().map(String::from).collect(),
        })
    }

    /// The positions that `arguments` name. Each is one name or, failing that, a list with commas.
    fn find_all(&self, arguments: &[String]) -> Result<Vec<usize>, Error> {
        let names = arguments.iter().flat_map(|list| match self.get(list) {
            Some(_) => vec![&**list],
            None => list.split(',').collect(),
        });
        names.map(|name| self.find(name)).collect()
    }

    fn get(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get_or_init(|| self.names().zip(0..).collect());
        let alike = || {
            let mut alike = HashMap::new();
            for (j, name) in self.names().enumerate() {
                let entry = alike.entry(name.to_lowercase());
                entry.and_modify(|only| *only = None).or_insert(Some(j));
            }
            alike
        };
        let found = exact.get(name).or(exact.get(name.trim())).copied();
        let lower = || name.trim().to_lowercase();
        found.or_else(|| *self.alike.get_or_init(alike).get(&lower())?)
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.columns.iter().map(|column| &*column.name)
    }
}
