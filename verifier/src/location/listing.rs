use std::collections::BTreeSet;
use std::path::Path;

use super::documents::{Manifest, Readable};
use super::names::{self, ENTRIES, INDEX, MANIFEST, Series};
use crate::findings::Error;

/// Which volumes a pit has.
pub struct Listing {
    pub series: Series,
    /// The finished ones that have any file.
    pub numbers: BTreeSet<u64>,
    pub finished: u64,
    pub has_unfinished: bool,
}

impl Listing {
    pub fn of(location: &Path, pit: &str) -> Result<Self, Error> {
        let series = Series::of_volumes(location, pit);
        let mut numbers = series.numbers(&[ENTRIES, INDEX, MANIFEST])?;
        let highest = numbers.last().copied().unwrap_or(0);
        let has_unfinished = highest > 0 && names::open(&series.path(highest, MANIFEST))?.is_none();
        if has_unfinished {
            numbers.pop_last();
        }
        Ok(Self { series, numbers, finished: highest - u64::from(has_unfinished), has_unfinished })
    }

    pub fn manifest(&self, pit: &str, number: u64) -> Result<Readable<Manifest>, Error> {
        Manifest::read(&self.series.path(number, MANIFEST), pit, number)
    }
}
