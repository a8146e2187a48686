use std::collections::HashMap;
use std::io::Cursor;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use roundproof_verify::audit::{Report, Request};
use roundproof_verify::entries::write::{self, Escaped, Head, Received};
use roundproof_verify::entries::{self, Delivery, LedgerWriter, RoundState, Salter};
use roundproof_verify::export::{self, Source};
use roundproof_verify::findings::{Error, Verdict};
use roundproof_verify::json::{Dialect, Json, escape};
use roundproof_verify::records::Record;

/// A path under the repository's `tests/`.
pub fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(path)
}

pub fn text_of(path: &str) -> String {
    std::fs::read_to_string(data(path)).unwrap()
}

/// The files of each folder in this one whose names end so.
pub fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let folders =
        data(folder).read_dir().unwrap().filter_map(|it| it.unwrap().path().read_dir().ok());
    let paths = folders.flatten().map(|file| file.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(ending)).collect();
    assert!(!paths.is_empty());
    paths
}

pub fn try_audit(export: impl AsRef<[u8]>, request: &Request) -> Result<Report, Error> {
    let source = Source::stream("The export", Cursor::new(export.as_ref().to_vec()))?;
    export::audit(source, request, NonZeroUsize::new(2).unwrap())
}

pub fn audit(export: impl AsRef<[u8]>) -> Report {
    try_audit(export, &Request::default()).unwrap()
}

/// The verdict, and the entry that the first finding names.
pub fn outcome(report: &Report) -> (Verdict, Option<u64>) {
    (report.verdict(), report.findings().next().and_then(|finding| finding.seq))
}

/// Hashes every line again, as a forger would.
pub fn rehash(export: &str) -> String {
    let (mut salters, mut forged) = (HashMap::new(), Vec::new());
    for line in export.lines() {
        let json = Json::parse(line, Dialect::PLAIN).unwrap();
        let pit = json.get("pit").unwrap().to_string();
        let salter =
            salters.entry(pit).or_insert_with(|| Salter::new(entries::secret_in(&json).unwrap()));
        let mut entry = entries::body_of(line.as_bytes()).to_vec();
        entries::seal(&salter.salt(json.get("seq").unwrap().integer().unwrap()), &mut entry);
        forged.extend(entry.into_iter().chain([b'\n']));
    }
    String::from_utf8(forged).unwrap()
}

/// Settles events from a file under the vectors' secret, with every round in memory.
#[derive(Default)]
pub struct Ledgers {
    pits: HashMap<String, (u64, LedgerWriter)>,
    rounds: HashMap<(String, String), RoundState>,
    pub export: Vec<u8>,
}

impl Ledgers {
    pub fn settle(events: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut ledgers = Self::default();
        events.into_iter().for_each(|event| ledgers.take(event.as_ref()));
        String::from_utf8(ledgers.export).unwrap()
    }

    pub fn take(&mut self, text: &str) {
        let secret = std::array::from_fn(|byte| byte as u8);
        let record = Record::parse(text.as_bytes()).unwrap();
        let event = record.event().unwrap();
        let (size, writer) = self.pits.entry(event.pit.to_owned()).or_default();
        let mut append = |size: &mut u64, body: &mut Vec<u8>| {
            *size += 1;
            entries::seal(&Salter::new(secret).salt(*size), body);
            self.export.extend_from_slice(body);
            self.export.push(b'\n');
        };
        let (mut body, mut escaped) = (Vec::new(), Vec::new());
        if *size == 0 {
            write::genesis(&mut body, Head { pit: event.pit, seq: 1, engine: 1 }, &secret, None);
            append(size, &mut body);
        }
        escape(text, &mut escaped);
        let received =
            Received { event: &event, text: Escaped(&escaped), delivery: Delivery::default() };
        let round =
            event.round.map(|id| self.rounds.entry((event.pit.into(), id.into())).or_default());
        writer.event(&mut body, *size + 1, &received, round).unwrap();
        append(size, &mut body);
        while writer.result(&mut body, event.pit, *size + 1).is_some() {
            append(size, &mut body);
        }
    }
}
