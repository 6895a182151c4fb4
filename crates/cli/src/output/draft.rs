//! A file that is written with no name, and then put in its place.
//!
//! However the program ends, the system removes a file that has no name. A finished one is given a
//! hidden name and renamed over the old file, so that a reader sees one or the other whole. If the
//! new file cannot be all that the old one is (its owner, its other names, its attributes), the old
//! one gets the new bytes instead.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// The new contents of a file.
pub struct Draft {
    /// Where to write them.
    pub file: File,
    /// Where they belong: an absolute path with no link in it.
    pub place: PathBuf,
    /// The file that is there.
    old: Option<File>,
    /// The hidden name, once there is one.
    name: Option<TempPath>,
}

impl Draft {
    /// An empty draft. It fails if `place` could not be written.
    pub fn new(place: &Path) -> io::Result<Self> {
        let old = place
            .exists()
            .then(|| File::options().write(true).open(place));
        let old = old.transpose()?;
        let file = match tempfile::tempfile_in(folder(place)) {
            // A file may be writable in a folder that is not.
            Err(_) if old.is_some() => tempfile::tempfile(),
            file => file,
        };
        Ok(Self {
            file: file?,
            place: place.into(),
            old,
            name: None,
        })
    }

    /// Does all that can be done without changing what is in the place.
    pub fn prepare(&mut self) -> io::Result<()> {
        let mut hidden = tempfile::Builder::new();
        let made = hidden
            .prefix(".scree-")
            .make_in(folder(&self.place), |path| {
                // Others must not read the draft of a private file.
                let inherit =
                    |new: &File| self.old.as_ref().map_or(Ok(()), |old| inherit(new, old));
                inherit(&self.file)?;
                if link(&self.file, path).is_ok() {
                    return Ok(());
                }
                let mut copy = File::create_new(path)?;
                let copied = inherit(&copy).and_then(|()| overwrite(&mut copy, &self.file));
                copied.inspect_err(|_| _ = fs::remove_file(path))
            });
        match made {
            Ok(made) => self.name = Some(made.into_temp_path()),
            Err(cause) if self.old.is_none() => return Err(cause),
            Err(_) => {}
        }
        Ok(())
    }

    /// Puts a [prepared](Self::prepare) draft in its place.
    pub fn install(&mut self) -> io::Result<()> {
        let renamed = self.name.take().map(|name| name.persist(&self.place));
        match (renamed, &mut self.old) {
            (None | Some(Err(_)), Some(old)) => overwrite(old, &self.file),
            (Some(Err(failure)), None) => Err(failure.error),
            _ => Ok(()),
        }
    }
}

fn folder(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}

/// Gives `to` the bytes of `from`. Those beyond its old end go first, so that on a full disk it
/// can be left as it was.
fn overwrite(to: &mut File, mut from: &File) -> io::Result<()> {
    let (old, new) = (to.metadata()?.len(), from.metadata()?.len());
    let mut copy = |to: &mut File, start, length| {
        from.seek(SeekFrom::Start(start))?;
        to.seek(SeekFrom::Start(start))?;
        io::copy(&mut from.take(length), to)
    };
    copy(to, old, new.saturating_sub(old)).inspect_err(|_| _ = to.set_len(old))?;
    copy(to, 0, old)?;
    to.set_len(new)?;
    to.sync_all()
}

/// Makes `new` like `old`, or fails if it cannot take its place unnoticed.
fn inherit(new: &File, old: &File) -> io::Result<()> {
    let found = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if found.nlink() > 1 || attributes(new) != attributes(old) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        fchown(new, Some(found.uid()), Some(found.gid()))?;
    }
    new.set_permissions(found.permissions())
}

/// The length of the list of a file's extended attributes, among which are its access rights.
#[cfg(unix)]
fn attributes(_file: &File) -> Option<usize> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return rustix::fs::flistxattr(_file, &mut [0_u8; 0]).ok();
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
}

/// Gives a name to a file that has none, which only Linux can do, on most local disks.
fn link(_file: &File, _name: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let open = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(_file));
        Ok(linkat(CWD, open, CWD, _name, AtFlags::SYMLINK_FOLLOW)?)
    }
    #[cfg(not(target_os = "linux"))]
    Err(io::ErrorKind::Unsupported.into())
}
