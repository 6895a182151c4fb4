//! The documents of a command, from one file, from several or from folders.

use std::path::{Path, PathBuf};

use stats::MatRef;
use stats::text::{Counts, ENGLISH_STOP_WORDS};
use walkdir::{DirEntry, WalkDir};

use super::documents::{Document, Where};
use crate::commands::input::with_source;
use crate::output::{Output, Outputs};
use crate::wording::{count, list};
use crate::{Error, Result, formats, memory, progress, source, table, terminal};

/// The arguments that give the documents.
#[derive(clap::Args)]
pub struct Texts {
    /// One text with a document on each line, or a table; or several files or folders, where each
    /// file is a document. Without any, or with -, standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Count common English words such as "the" too
    #[arg(long)]
    keep_stop_words: bool,

    #[command(flatten)]
    place: Where,
}

/// The documents, and the files that they came from if there are several.
pub struct Corpus {
    pub documents: Vec<Document>,
    files: Vec<String>,
}

impl Texts {
    /// Reads them. No output may then replace one of their files.
    pub fn read(&self, outputs: &mut Outputs) -> Result<Corpus> {
        let has_several = self.files.len() > 1 || self.files.iter().any(|path| path.is_dir());
        if !has_several {
            let path = self.files.first().map(PathBuf::as_path);
            outputs.spare(path.unwrap_or(Path::new("-")));
            let documents = with_source(path, |source| self.place.read(source, path))?;
            return Ok(Corpus {
                documents,
                files: Vec::new(),
            });
        }
        let (mut documents, mut files, mut skipped, mut bytes) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for (path, is_named) in self.walk()? {
            outputs.spare(&path);
            let name = source::name(Some(&path));
            let found = with_source(Some(&path), |source| {
                match self.place.read_one_of_several(source, &path) {
                    Err(Error::Table(table::Error::Empty)) => Ok(Vec::new()),
                    Err(
                        Error::Table(table::Error::NotText)
                        | Error::Format(formats::Error::Foreign(..)),
                    ) if !is_named => Ok(Vec::new()),
                    other => other,
                }
            })?;
            if found.is_empty() {
                skipped.push(name);
                continue;
            }
            bytes += found
                .iter()
                .map(|document| document.text.len())
                .sum::<usize>();
            memory::require(&[(bytes, 1)], || "these documents".into())?;
            documents.extend(found.into_iter().map(|document| Document {
                file: files.len(),
                ..document
            }));
            files.push(name);
        }
        if !skipped.is_empty() {
            terminal::note(format_args!(
                "skipped {} with no text: {}",
                count(skipped.len(), "file"),
                list(&skipped)
            ));
        }
        match documents.is_empty() {
            true => Err(Error::other("there is no text in those files")),
            false => Ok(Corpus { documents, files }),
        }
    }

    /// The files in order, each with whether the user named it. Hidden ones in folders are passed over.
    fn walk(&self) -> Result<Vec<(PathBuf, bool)>> {
        let is_shown = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut files = Vec::new();
        for path in &self.files {
            if !path.is_dir() {
                files.push((path.clone(), true));
                continue;
            }
            for entry in WalkDir::new(path)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(is_shown)
            {
                let path = entry.map_err(Error::other)?.into_path();
                files.extend(path.is_file().then_some((path, false)));
            }
        }
        Ok(files)
    }

    /// Counts the words of each document.
    pub fn count(&self, corpus: &Corpus) -> Result<Counts<f64>> {
        let stop_words = if self.keep_stop_words {
            &[]
        } else {
            ENGLISH_STOP_WORDS
        };
        let options = Counts::options().stop_words(stop_words);
        progress::following(|bar| options.progress(bar).fit(&corpus.documents))
            .map_err(Error::other)
    }
}

impl Corpus {
    /// The file of document `i`, if there are several.
    pub fn file(&self, i: usize) -> Option<&str> {
        self.files.get(self.documents[i].file).map(String::as_str)
    }

    /// Writes the row of `numbers` for each document, after its file and its line.
    pub fn write(
        &self,
        outputs: &mut Outputs,
        output: Option<&Output>,
        numbers: MatRef<f64>,
        stem: &str,
    ) -> Result {
        let labels = self
            .files
            .first()
            .map(|_| "file")
            .into_iter()
            .chain(["line"]);
        let names = (1..=numbers.ncols()).map(|k| format!("{stem}{k}"));
        outputs.write_labelled(
            output,
            labels.map(String::from).chain(names),
            numbers,
            |i| {
                self.file(i)
                    .map(String::from)
                    .into_iter()
                    .chain([self.documents[i].line.to_string()])
            },
        )
    }
}
