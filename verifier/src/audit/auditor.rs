//! Writes a pit's ledger again, an entry at a time, and compares the bytes.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use super::arrivals::Seen;
use super::diagnosis::{Unwritable, check_hash, diagnose, own_salter};
use super::rounds::Rounds;
use super::{Arrivals, Decided, Observer, Taken, records};
use crate::engine::Pit;
use crate::entries::write::{Escaped, Head, Received};
use crate::entries::{self, Delivery, Kind, LedgerWriter, Salter, Shape, skim};
use crate::findings::{Failure, Finding};
use crate::json::escape;
use crate::proofs::merkle::Tree;
use crate::proofs::{Hash, VerifierKey};
use crate::records::Record;

const ROOM_FOR_ROUNDS: usize = 48 << 20;

/// What the auditors of one thread share. Each pit may be audited only once in it.
#[derive(Debug)]
pub struct Workspace {
    rounds: Rounds,
    /// The body of the entry in hand, as it should be.
    body: Vec<u8>,
    value: Vec<u8>,
    json: String,
}

impl Workspace {
    /// Whether its open rounds no longer fit in memory.
    pub fn is_crowded(&self) -> bool {
        self.rounds.is_crowded
    }

    /// One of as many as there are cores, which share the room for idle rounds.
    pub fn new(cores: NonZeroUsize) -> Self {
        let (body, value, json) = Default::default();
        Self { rounds: Rounds::new(ROOM_FOR_ROUNDS / cores), body, value, json }
    }
}

#[derive(Debug)]
pub struct PitAuditor {
    pub(super) name: String,
    pub(super) writer: LedgerWriter,
    salter: Option<Salter>,
    pub(super) tree: Tree,
    pub(super) events: u64,
    pub(super) arrivals: Arrivals,
    /// By size, for the sizes that checkpoints have.
    pub(super) roots: BTreeMap<u64, Option<Hash>>,
    /// Their `seq`, and those of their signers who are named after their origin.
    pub(super) first_controls: Option<(u64, Vec<VerifierKey>)>,
}

impl PitAuditor {
    /// It will keep the root that it has at each of these sizes.
    pub fn new(name: &str, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self {
            name: name.to_owned(),
            writer: LedgerWriter::default(),
            salter: None,
            tree: Tree::default(),
            events: 0,
            arrivals: Arrivals::default(),
            roots: sizes.into_iter().map(|size| (size, None)).collect(),
            first_controls: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// That of the entries that were found right.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// How many of them are of the kind `event`.
    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn has_secret(&self) -> bool {
        self.salter.is_some()
    }

    /// The leaf of some bytes, if they are rightly hashed as this pit's entry `seq`.
    pub fn leaf_of(&self, seq: u64, bytes: &[u8]) -> Result<Hash, Finding> {
        check_hash(self.salter.as_ref(), seq, bytes)
    }

    pub fn pit(&self) -> &Pit {
        &self.writer.pit
    }

    pub fn arrivals(&self) -> &Arrivals {
        &self.arrivals
    }

    /// Whether the last event still lacks some of its results.
    pub fn awaits_results(&self) -> bool {
        !self.writer.pending.is_empty()
    }

    /// Checks the pit's next entry, which has no line feed. Bytes that are not rightly hashed for
    /// this place change nothing. After any other failure, take no more.
    pub fn take(
        &mut self,
        bytes: &[u8],
        workspace: &mut Workspace,
        observer: &mut impl Observer,
    ) -> Result<(), Failure> {
        let seq = self.tree.size() + 1;
        if seq == 1 {
            self.salter = own_salter(bytes);
        }
        let leaf = self.leaf_of(seq, bytes);
        let written = match &leaf {
            Ok(leaf) => self.write_again(Taken { seq, leaf, bytes }, workspace, observer),
            Err(_) => Err(Unwritable::NotHashed),
        };
        match (leaf, written) {
            (Ok(leaf), Ok(seen)) if workspace.body == entries::body_of(bytes) => {
                self.tree
                    .push(leaf, |level, position, hash| observer.subtree(level, position, hash));
                if let Some(root) = self.roots.get_mut(&seq) {
                    *root = self.tree.root();
                }
                self.events += u64::from(matches!(seen, Seen::Record { .. }));
                self.arrivals.note(&self.name, seq, seen);
                Ok(())
            }
            (leaf, written) => {
                let body = written.and_then(|_| self.check_first_controls(seq, bytes));
                let body = body.map(|()| &workspace.body[..]);
                Err(diagnose(&self.name, seq, bytes, leaf.err(), body))
            }
        }
    }

    /// An entry is judged by the engine that it names, and to engine 1 first controls are malformed.
    fn check_first_controls(&self, seq: u64, bytes: &[u8]) -> Result<(), Unwritable> {
        let are_first = self.first_controls.as_ref().is_some_and(|&(first, _)| first == seq);
        match entries::read(bytes, &mut String::new()) {
            Shape::WellShaped(entry) if are_first && entry.engine == 1 => {
                Err(Unwritable::because("It names engine 1, to which its event is malformed."))
            }
            _ => Ok(()),
        }
    }

    fn write_again(
        &mut self,
        taken: Taken,
        workspace: &mut Workspace,
        observer: &mut impl Observer,
    ) -> Result<Seen, Unwritable> {
        let (Taken { seq, bytes, .. }, Workspace { rounds, body, value, json }) =
            (taken, workspace);
        if let Some(result) = self.writer.result(body, &self.name, seq) {
            let rules = self.writer.pit.rules.as_ref();
            let note = result.effect.round().map(|round| rounds.note(&self.name, round, rules));
            observer.result(taken, &result, note.transpose()?);
            return Ok(Seen::Result);
        }
        if seq > 1
            && let Some((text, delivery)) = skim::event(entries::body_of(bytes), value)
        {
            return self.write_event(taken, body, rounds, (value, text), delivery, observer);
        }
        let Shape::WellShaped(entry) = entries::read(bytes, json) else {
            return Err(Unwritable::because("It is not an entry that Roundproof writes."));
        };
        let head = Head { pit: &self.name, seq, engine: 1 };
        let seen = match (seq, entry.kind) {
            (1, Kind::Genesis) => records::genesis(body, head, &entry),
            (1, _) | (_, Kind::Genesis) => Err(Unwritable::because(
                "A ledger has a genesis as its first entry, and only there.",
            )),
            (_, Kind::Event) if entry.is_malformed_record() => {
                records::malformed(body, head, &self.writer.pit, &entry)
            }
            (_, Kind::Event) => {
                let text = entry.string("text").unwrap_or_default();
                value.clear();
                escape(text, value);
                let (record, delivery) = ((text.as_bytes(), Escaped(value)), entry.delivery());
                return self.write_event(taken, body, rounds, record, delivery, observer);
            }
            (_, Kind::Forward) => records::forward(body, head, &entry),
            _ => Err(Unwritable::because("It is a result that no event caused.")),
        };
        seen.inspect(|_| observer.other(taken, &entry))
    }

    fn write_event(
        &mut self,
        taken: Taken,
        body: &mut Vec<u8>,
        rounds: &mut Rounds,
        (value, text): (&[u8], Escaped),
        delivery: Delivery,
        observer: &mut impl Observer,
    ) -> Result<Seen, Unwritable> {
        let seq = taken.seq;
        let record = Record::parse(value)?;
        let event = record.event()?;
        if event.pit != self.name {
            return Err(Unwritable::because(format!("Its event is one of pit {}.", event.pit)));
        }
        let received = Received { event: &event, text, delivery };
        let rules = self.writer.pit.rules.as_ref();
        let round = event.round.map(|round| rounds.get(&self.name, round, rules));
        let (mut state, note) = round.transpose()?.unzip();
        let decision = self.writer.event(body, seq, &received, state.as_deref_mut())?;
        if let (None, Some(signed)) = (&self.first_controls, &event.signed) {
            let roots = signed.signers.iter().filter(|key| key.name == signed.origin);
            self.first_controls = Some((seq, roots.cloned().collect()));
        }
        let decided = Decided {
            event: &event,
            landing: delivery.landing(),
            ruling: decision.ruling,
            caused: self.writer.pending.len() as u64,
            pit: &self.writer.pit,
            status: state.map(|state| state.round.status).unwrap_or_default(),
        };
        observer.event(taken, &decided, note);
        Ok(Seen::record(&delivery))
    }
}
