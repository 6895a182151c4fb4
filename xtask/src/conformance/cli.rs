//! Checks of `cli` on public data.

use anyhow::{Result, bail};
use std::path::Path;

pub fn run(_dir: &Path) -> Result<()> {
    bail!("there is no check yet")
}
