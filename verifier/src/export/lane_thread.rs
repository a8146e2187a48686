//! The thread that reads and decides the records of one [lane](super::lanes).

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Mutex, PoisonError};

use super::Fault;
use super::backlog::Backlog;
use super::reader::Reader;
use super::source::read_fault;

const SPARE_BATCHES: usize = 3;

/// A fault, and the number of records before it.
pub type Placed = (u64, Fault);

#[derive(Default)]
pub struct Batch {
    /// Each record, and a line feed after it.
    pub bytes: Vec<u8>,
    /// Each record's number in the export, and its length.
    pub records: Vec<(u64, usize)>,
    /// Where the file has these very bytes, if it has.
    pub lines_at: Option<u64>,
}

pub enum Work {
    Batch(Batch),
    Lines { first_record: u64, offset: u64, length: usize },
}

pub struct LaneThread<'a, 'request> {
    reader: Reader<'request>,
    backlog: Backlog,
    /// The earliest that this lane has found.
    fault: Option<Placed>,
    first_fault: &'a AtomicU64,
}

impl<'a, 'request> LaneThread<'a, 'request> {
    pub fn new(reader: Reader<'request>, first_fault: &'a AtomicU64) -> Self {
        Self { reader, backlog: Backlog::default(), fault: None, first_fault }
    }

    pub fn run(
        mut self,
        to_do: Receiver<Work>,
        give_back: Sender<Batch>,
        file: Option<&Mutex<File>>,
    ) -> Result<Reader<'request>, Placed> {
        self.work(to_do, give_back, file);
        self.finish()
    }

    /// Goes on until there is no more work, or any lane has found a fault before the next record.
    fn work(
        &mut self,
        to_do: Receiver<Work>,
        give_back: Sender<Batch>,
        file: Option<&Mutex<File>>,
    ) {
        let mut own = Batch::default();
        for _ in 0..SPARE_BATCHES {
            let _ = give_back.send(Batch::default());
        }
        for work in to_do {
            let batch = match &work {
                Work::Batch(batch) => batch,
                &Work::Lines { first_record, offset, length } => {
                    match own.read(file, first_record, offset, length) {
                        Ok(()) => &own,
                        Err(cause) => return self.fail(first_record, read_fault(cause)),
                    }
                }
            };
            let mut start = 0;
            for &(number, length) in &batch.records {
                if number > self.first_fault.load(Relaxed) {
                    return;
                }
                let record = &batch.bytes[start..start + length];
                match self.backlog.keeps(number, record, &self.reader) {
                    Ok(true) => {}
                    Ok(false) => self.take(number, record),
                    Err(error) => self.fail(number, error.into()),
                }
                start += length + 1;
            }
            if let Work::Batch(batch) = work {
                let _ = give_back.send(batch);
            }
        }
    }

    /// The backlog is read even after a fault, since it may hold an earlier one.
    fn finish(mut self) -> Result<Reader<'request>, Placed> {
        for waiting in std::mem::take(&mut self.backlog).into_records() {
            let (number, record) = waiting.map_err(|error| (0, error.into()))?;
            if number < self.first_fault.load(Relaxed) {
                self.take(number, &record);
            }
        }
        self.fault.map_or(Ok(self.reader), Err)
    }

    fn take(&mut self, number: u64, record: &[u8]) {
        if let Err(fault) = self.reader.take(record) {
            self.fail(number, fault);
        }
    }

    fn fail(&mut self, number: u64, fault: Fault) {
        self.first_fault.fetch_min(number, Relaxed);
        self.fault = Some((number, fault));
    }
}

impl Batch {
    fn read(
        &mut self,
        file: Option<&Mutex<File>>,
        first_record: u64,
        offset: u64,
        length: usize,
    ) -> io::Result<()> {
        self.bytes.resize(length, 0);
        let mut file =
            file.ok_or(io::ErrorKind::NotSeekable)?.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut self.bytes)?;
        drop(file);
        self.records.clear();
        let mut start = 0;
        for (number, end) in (first_record..).zip(memchr::memchr_iter(b'\n', &self.bytes)) {
            self.records.push((number, end - start));
            start = end + 1;
        }
        Ok(())
    }
}
