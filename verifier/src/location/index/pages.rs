//! Walks a run's pages from left to right, with one of them in memory at a time.

use std::fs::File;

use arrayvec::ArrayVec;

use super::Draft;
use super::message_pack::{Reader, Values, WIDEST};
use super::pins::Pin;
use super::rows::{Rows, Sum, Table, Value, spell};
use crate::audit::PitAuditor;
use crate::location::documents::Span;
use crate::location::frames::{Flaw, Unpacker};
use crate::words::Word;

const MISSHAPEN: &str = "has a page that is misshapen";

pub fn check(
    draft: &mut Draft,
    auditor: &PitAuditor,
    root: Span,
    file: &File,
    unpacker: &mut Unpacker,
) -> Result<(), Flaw> {
    let mut due = draft.rows.run();
    due.tables[Table::Pinned as usize] = draft.pins.pinned(draft.holds.pinned());
    let mut walk = Walk {
        rows: &mut draft.rows,
        auditor,
        most_rows: due.rows + auditor.tree().size(),
        waiting: vec![(root, None)],
        tables: Default::default(),
        last_key: Vec::new(),
        spelt: Vec::new(),
    };
    while let Some((span, first_key)) = walk.waiting.pop() {
        unpacker.with_frame(file, span, |frame| walk.page(frame, first_key))?;
    }
    let is_wrong = |&&table: &&Table| walk.tables[table as usize] != due.tables[table as usize];
    let Some(table) = Table::ALL.iter().find(is_wrong) else { return Ok(()) };
    Err(Flaw::Wrong(format!("has other `{}` rows than the entries give", table.word())))
}

struct Walk<'a> {
    rows: &'a mut Rows,
    auditor: &'a PitAuditor,
    /// No page is empty, so no more than this many can be waiting.
    most_rows: u64,
    /// The next is last. Each has the hash of the key that its parent gave it.
    waiting: Vec<(Span, Option<Sum>)>,
    tables: [Sum; Table::ALL.len()],
    last_key: Vec<u8>,
    spelt: Vec<u8>,
}

/// A page's name, its number of rows, and a reader at the first value of each column.
struct Page<'a> {
    name: &'a [u8],
    rows: usize,
    columns: ArrayVec<Reader<'a>, WIDEST>,
}

impl<'a> Page<'a> {
    fn read(frame: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(frame);
        let (2, Value::Text(name)) = (reader.array()?, reader.value()?) else { return None };
        let (mut columns, mut rows) = (ArrayVec::new(), None);
        for _ in 0..reader.array()? {
            let mut column = reader.part()?;
            column.array().filter(|&count| count > 0 && count == *rows.get_or_insert(count))?;
            columns.try_push(column).ok()?;
        }
        reader.0.is_empty().then_some(Self { name, rows: rows?, columns })
    }
}

fn table_named(name: &[u8]) -> Option<Table> {
    Table::from_word(str::from_utf8(name).ok()?)
}

impl Walk<'_> {
    fn page(&mut self, frame: &[u8], first_key: Option<Sum>) -> Result<(), Flaw> {
        let page = Page::read(frame).ok_or(MISSHAPEN)?;
        let found = match table_named(page.name) {
            Some(table) => self.leaf(table, page)?,
            None => self.branch(page).ok_or(MISSHAPEN)?,
        };
        if first_key.is_some_and(|key| key != found) {
            return Err("has a branch whose key is not that of the first row below it".into());
        }
        Ok(())
    }

    /// Returns the hash of its first key, as [`Self::leaf`] does.
    fn branch(&mut self, mut page: Page) -> Option<Sum> {
        let (b"", [keys, offsets, lengths, hashes]) = (page.name, &mut page.columns[..]) else {
            return None;
        };
        let start = self.waiting.len();
        if (start + page.rows) as u64 > self.most_rows {
            return None;
        }
        for _ in 0..page.rows {
            let key = keys.values()?;
            let [Value::Text(table), key @ ..] = &key[..] else { return None };
            let (Value::Integer(offset), Value::Integer(length), Value::Bytes(hash)) =
                (offsets.value()?, lengths.value()?, hashes.value()?)
            else {
                return None;
            };
            let key = self.rows.hash(table_named(table)?, key);
            self.waiting.push((Span { offset, length, hash: hash.try_into().ok()? }, Some(key)));
        }
        self.waiting[start..].reverse();
        self.waiting.last()?.1
    }

    fn leaf(&mut self, table: Table, mut page: Page) -> Result<Sum, Flaw> {
        let ((key_columns, columns), mut first_key) = (table.columns(), None);
        if page.columns.len() != columns {
            return Err(MISSHAPEN.into());
        }
        let mut row = Values::new();
        for _ in 0..page.rows {
            row.clear();
            for column in &mut page.columns {
                row.push(column.value().ok_or(MISSHAPEN)?);
            }
            let (key, values) = row.split_at(key_columns);
            self.spelt.clear();
            self.spelt.push(table as u8);
            spell(key, &mut self.spelt);
            if self.spelt <= self.last_key {
                return Err("has rows that are repeated or out of order".into());
            }
            self.last_key.clone_from(&self.spelt);
            first_key.get_or_insert_with(|| self.rows.key.hash(&self.spelt));
            self.tables[table as usize] += if table == Table::Pinned {
                let pin = Pin::of_copy(self.rows, self.auditor, &row);
                pin.ok_or("has a `pinned` row that is not its entry")?.hash
            } else {
                spell(values, &mut self.spelt);
                self.rows.key.hash(&self.spelt)
            };
        }
        Ok(first_key.unwrap_or_default())
    }
}
