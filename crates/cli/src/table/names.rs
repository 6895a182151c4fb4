//! The names of the columns, and which of them the user wants.

use std::cell::OnceCell;
use std::collections::HashMap;

use wildmatch::WildMatch;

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
    /// Whether its first cells are written as dates or times are.
    pub starts_as_dates: bool,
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

    /// Whether its name is that of a table's index, as pandas writes it.
    pub fn is_named_as_index(&self) -> bool {
        self.name.starts_with("__index_level_")
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.name.split(|c: char| !c.is_alphabetic())
    }
}

/// Whether `cell` is written as a date or a time is: `2024-01`, `1/31/24`, `2024Q1`, `31 Jan 2024`.
pub fn looks_like_date(cell: &[u8]) -> bool {
    const WORDS: [&str; 19] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "t",
        "z", "q", "m", "am", "pm", "utc",
    ];
    let text = to_text(cell).to_lowercase();
    let parts = |is_part: fn(&char) -> bool| {
        text.split(move |c| !is_part(&c))
            .filter(|part| !part.is_empty())
    };
    let is_known = |word: &str| {
        WORDS
            .iter()
            .any(|known| word == *known || known.len() == 3 && word.starts_with(known))
    };
    let (numbers, words) = (parts(char::is_ascii_digit).count(), || {
        parts(|c| c.is_alphabetic())
    });
    let has_month = words().any(|word| word.len() >= 3);
    let opens_well = has_month || text.starts_with(|c: char| c.is_ascii_digit());
    opens_well && numbers + usize::from(has_month) >= 2 && words().all(is_known)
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
    /// That of the column to be predicted.
    pub response: Option<usize>,
}

impl Selection {
    /// Applies `--columns` and `--drop`. Labels and groups are read only if `--columns` asks.
    pub fn new(columns: &[Column], options: &Options) -> Result<Self, Error> {
        let index = Index::of(columns);
        let group = options.group.as_ref().map(|name| index.find(name));
        let group = group.transpose()?;
        let grouped = |j| (Some(j) == group).then_some(Reason::Groups);
        let aside = index.find_each(&options.aside)?;
        let as_text = |j| aside.contains(&j).then_some(Reason::Categories);
        let set_aside = |j: usize| as_text(j).or(grouped(j)).or(columns[j].starts_as_labels);
        let mut wanted = match &options.exactly {
            Some(names) => index.find_each(names)?,
            None => index.find_all(&options.columns)?,
        };
        if !options.names_columns() || wanted.is_empty() {
            wanted.extend((0..columns.len()).filter(|&j| set_aside(j).is_none()));
        }
        let response = options
            .response
            .as_ref()
            .map(|name| index.find(name))
            .transpose()?;
        wanted.extend(response);
        wanted.retain(|j| !aside.contains(j));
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
            response,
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

    fn find_each(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        names.iter().map(|name| self.find(name)).collect()
    }

    /// The positions that `arguments` name. Each is one name or, failing that, a list with commas
    /// of names, ranges and patterns.
    fn find_all(&self, arguments: &[String]) -> Result<Vec<usize>, Error> {
        let items = arguments.iter().flat_map(|list| match self.get(list) {
            Some(_) => vec![&**list],
            None => list.split(',').collect(),
        });
        let mut all = Vec::new();
        for item in items {
            let several = || self.range(item).or_else(|| self.matching(item));
            match self.get(item).is_none().then(several).flatten() {
                Some(several) => all.extend(several),
                None => all.push(self.find(item)?),
            }
        }
        Ok(all)
    }

    /// The columns from one to another, as in `A:D`. An end is a name or, failing that, a position
    /// from 1, and one that is left off is the table's. A name may have colons of its own.
    fn range(&self, item: &str) -> Option<Vec<usize>> {
        let last = self.columns.len().checked_sub(1)?;
        let end = |text: &str, open| {
            let position = || {
                text.trim()
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&j| j <= last)
            };
            text.is_empty()
                .then_some(open)
                .or_else(|| self.get(text))
                .or_else(position)
        };
        let ends = |(at, _)| end(&item[..at], 0).zip(end(&item[at + 1..], last));
        let (from, to) = item.match_indices(':').find_map(ends)?;
        Some(match from <= to {
            true => (from..=to).collect(),
            false => (to..=from).rev().collect(),
        })
    }

    /// The columns that fit a pattern with `*` and `?`, in its letter case if any do.
    fn matching(&self, pattern: &str) -> Option<Vec<usize>> {
        let fitting = |pattern: WildMatch| {
            let found = self
                .names()
                .enumerate()
                .filter(|(_, name)| pattern.matches(name));
            Some(Vec::from_iter(found.map(|(j, _)| j))).filter(|found| !found.is_empty())
        };
        let pattern = Some(pattern.trim()).filter(|pattern| pattern.contains(['*', '?']))?;
        fitting(WildMatch::new(pattern))
            .or_else(|| fitting(WildMatch::new_case_insensitive(pattern)))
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
