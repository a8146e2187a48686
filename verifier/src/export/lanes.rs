//! Deals pits to threads.
//!
//! An export lists one pit after another, so the dealer must run ahead of a busy lane to find work
//! for the next. It can in a plain file, by telling the lane where to read instead of handing it
//! the bytes. Otherwise it waits, and memory stays small either way.

use std::fs::File;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use foldhash::HashMap;

use super::Fault;
use super::lane_thread::{Batch, LaneThread, Placed, Work};
use super::reader::Reader;
use super::records::Record;
use super::routing::pit_of;
use crate::audit::{Request, Workspace};
use crate::findings::Error;

const BATCH_BYTES: usize = 1 << 17;

struct Lane<'scope, 'env> {
    batch: Batch,
    bytes_dealt: u64,
    work: Sender<Work>,
    spare: Receiver<Batch>,
    thread: ScopedJoinHandle<'scope, Result<Reader<'env>, Placed>>,
}

pub struct Dealer<'scope, 'env, 'request: 'env> {
    scope: &'scope Scope<'scope, 'env>,
    request: &'request Request,
    cores: NonZeroUsize,
    file: Option<&'env Mutex<File>>,
    lanes: Vec<Lane<'scope, 'request>>,
    lane_of: HashMap<Box<[u8]>, usize>,
    records: u64,
    /// The number of the earliest record in which a lane has found a fault.
    first_fault: Arc<AtomicU64>,
}

impl<'scope, 'env, 'request> Dealer<'scope, 'env, 'request> {
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        request: &'request Request,
        cores: NonZeroUsize,
        file: Option<&'env Mutex<File>>,
    ) -> Self {
        let (lanes, lane_of, first_fault) =
            (Vec::new(), HashMap::default(), Arc::new(u64::MAX.into()));
        Self { scope, request, cores, file, lanes, lane_of, records: 0, first_fault }
    }

    pub fn has_fault(&self) -> bool {
        self.first_fault.load(Relaxed) < u64::MAX
    }

    pub fn deal(&mut self, record: Record) -> Result<(), Fault> {
        let pit = pit_of(record.bytes);
        let number = match self.lane_of.get(&*pit) {
            Some(&number) => number,
            None => {
                let number = self.least_busy_lane()?;
                *self.lane_of.entry(pit.into()).or_insert(number)
            }
        };
        let lane = &mut self.lanes[number];
        let batch = &mut lane.batch;
        let start = record.line_at.and_then(|at| at.checked_sub(batch.bytes.len() as u64));
        batch.lines_at = start.filter(|_| batch.records.is_empty() || start == batch.lines_at);
        batch.bytes.extend_from_slice(record.bytes);
        batch.bytes.push(b'\n');
        batch.records.push((self.records, record.bytes.len()));
        lane.bytes_dealt += record.bytes.len() as u64;
        self.records += 1;
        if batch.bytes.len() >= BATCH_BYTES {
            lane.send(self.file.is_some());
        }
        Ok(())
    }

    /// Each lane's reader, or else the earliest fault. `fault` is one that ended the dealing.
    pub fn finish(self, fault: Option<Fault>) -> Result<Vec<Reader<'request>>, Placed> {
        let mut faults = Vec::from_iter(fault.map(|fault| (self.records, fault)));
        let threads = self.lanes.into_iter().map(|lane| {
            // A lane that has gone has left its fault.
            let _ = lane.work.send(Work::Batch(lane.batch));
            lane.thread
        });
        let mut readers = Vec::new();
        for thread in threads.collect::<Vec<_>>() {
            match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(reader) => readers.push(reader),
                Err(fault) => faults.push(fault),
            }
        }
        faults.into_iter().min_by_key(|(records, _)| *records).map_or(Ok(readers), Err)
    }

    fn least_busy_lane(&mut self) -> Result<usize, Error> {
        if self.lanes.len() < self.cores.get() {
            let ((work, to_do), (give_back, spare)) = (channel(), channel());
            let reader = Reader::new(self.request, Workspace::new(self.cores));
            let (file, first_fault) = (self.file, self.first_fault.clone());
            let thread = Builder::new().spawn_scoped(self.scope, move || {
                LaneThread::new(reader, &first_fault).run(to_do, give_back, file)
            });
            let thread = thread.map_err(|cause| {
                Error::Unfinished(format!("A thread cannot be started: {cause}."))
            })?;
            self.lanes.push(Lane { batch: Batch::default(), bytes_dealt: 0, work, spare, thread });
        }
        Ok((0..self.lanes.len()).min_by_key(|&number| self.lanes[number].bytes_dealt).unwrap_or(0))
    }
}

impl Lane<'_, '_> {
    fn send(&mut self, can_read_again: bool) {
        let lines_at = self.batch.lines_at.filter(|_| can_read_again);
        let work = match (self.spare.try_recv(), lines_at) {
            (Err(_), Some(offset)) => Work::Lines {
                first_record: self.batch.records[0].0,
                offset,
                length: self.batch.bytes.len(),
            },
            (spare, _) => {
                let spare = spare.or_else(|_| self.spare.recv()).unwrap_or_default();
                Work::Batch(std::mem::replace(&mut self.batch, spare))
            }
        };
        let _ = self.work.send(work);
        self.batch.bytes.clear();
        self.batch.records.clear();
    }
}
