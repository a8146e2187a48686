//! Step 7: decides each event again, writes its entries, and compares them with the record.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::chain::{Chain, find, with_event};
use super::outcome::{Outcome, Recorder};
use super::proven::Proven;
use super::{Fault, Stop, one_player};
use crate::engine::{
    self, Decision, Effect, Pit, PublishedControls, PublishedRules, Round, Ruling, Undecidable,
    Unseen,
};
use crate::entries::write::{self, Escaped, Head, Received};
use crate::entries::{self, Entry, Kind};
use crate::findings::Finding;
use crate::json::escape;
use crate::records::{Body, Event, EventType};
use crate::words::Word;

pub fn replay(chain: &Chain) -> Result<Outcome, Stop> {
    let short = chain.player.as_ref().and_then(|player| player.first_short(chain));
    let mut replay = Replay::new(chain);
    let (mut json, mut round_as_of) = (String::new(), None);
    for (proven, results) in chain.events() {
        if Some(proven.seq) == short {
            let finding = Finding::incomplete("The file lacks what this event gave the player.");
            return Err(Fault::Missing.stop(finding.at(&chain.pit, proven.seq)));
        }
        if proven.seq > chain.as_of() && round_as_of.is_none() {
            round_as_of = Some(replay.round.clone());
        }
        let entry = proven.read(&mut json)?;
        with_event(&entry, |event| replay.take(proven, &entry, event, results))?;
    }
    let round = round_as_of.as_ref().unwrap_or(&replay.round);
    Ok(replay.recorder.finish(chain, &replay.pit, round))
}

struct Replay<'a> {
    chain: &'a Chain,
    pit: Pit,
    round: Round,
    links: entries::Chain,
    unseen: Unseen,
    /// By `seq`, so that events which name two in turn do not have them parsed each time.
    rules: BTreeMap<u64, Arc<PublishedRules>>,
    recorder: Recorder,
    body: Vec<u8>,
}

impl<'a> Replay<'a> {
    fn new(chain: &'a Chain) -> Self {
        let (pit, round, links, unseen, rules, recorder, body) = Default::default();
        Self { chain, pit, round, links, unseen, rules, recorder, body }
    }

    fn take(
        &mut self,
        proven: &Proven,
        entry: &Entry,
        event: &Event,
        results: &[Proven],
    ) -> Result<(), Stop> {
        let (chain, seq) = (self.chain, proven.seq);
        if (event.pit, event.round) != (&chain.pit, Some(&chain.round)) {
            return Err(self.mismatch(seq, "Its event is one of another pit or round."));
        }
        self.take_controls(proven, entry.engine)?;
        self.take_rules(proven)?;
        self.take_wallets(results)?;
        let mut decision = self.decide(entry, event, results)?;

        let head = Head { pit: &chain.pit, seq, engine: entry.engine };
        let caused = match decision.results.first() {
            Some(Effect::Revision(revision)) => revision.players + 1,
            _ => decision.results.len() as u64,
        };
        if chain.player.is_some() {
            let floor = self.links.last.unwrap_or(0);
            self.links.last =
                proven.prev.filter(|prev| (floor..seq).contains(prev)).or(self.links.last);
        }
        let links = self.links.join(seq, event.player());
        let mut text = Vec::new();
        escape(entry.string("text").unwrap_or_default(), &mut text);
        let received = Received { event, text: Escaped(&text), delivery: entry.delivery() };
        write::event(&mut self.body, head, links, &received, &decision, caused);
        self.compare(proven)?;

        let effects = std::mem::take(&mut decision.results);
        self.check_results(head, caused, &effects, results)?;
        self.recorder.event(chain, seq, event, &decision, (&self.pit, &self.round));
        self.recorder.results(effects, results)
    }

    fn decide(
        &mut self,
        entry: &Entry,
        event: &Event,
        results: &[Proven],
    ) -> Result<Decision, Stop> {
        let undecidable = |cause: Undecidable| {
            let fault = if cause == Undecidable::Overflow { Fault::Newer } else { Fault::Rules };
            fault.stop(Finding::from(cause).at(entry.pit(), entry.seq))
        };
        let mut json = String::new();
        let revision = results.first().filter(|first| first.kind == Kind::Revision);
        let revision = revision.map(|revision| revision.read(&mut json)).transpose()?;
        if let Some(revision) = &revision {
            self.pit.jackpot =
                revision.jackpot("before").ok_or_else(|| undecidable(Undecidable::Overflow))?;
        }
        let is_partial = self.chain.player.is_some();
        if is_partial {
            one_player::take(&mut self.unseen, entry, event, revision.as_ref());
        }
        let decided =
            engine::decide(&mut self.pit, &mut self.round, event, entry.seq, &self.unseen);
        let mut decision = decided.map_err(undecidable)?;
        if is_partial && self.unseen.refusal.is_none() {
            decision.warning = entry.string("warning").map(str::to_owned);
        }
        Ok(decision)
    }

    fn check_results(
        &mut self,
        event: Head,
        caused: u64,
        effects: &[Effect],
        results: &[Proven],
    ) -> Result<(), Stop> {
        let chain = self.chain;
        for ((effect, recorded), mut seq) in effects.iter().zip(results).zip(event.seq + 1..) {
            // The other players' instructions may lie between the revision and this one.
            let may_lie_later = chain.player.is_some() && seq > event.seq + 1;
            if may_lie_later && recorded.seq <= event.seq + caused {
                (seq, self.links.last) = (recorded.seq, Some(recorded.seq - 1));
            }
            let links = self.links.join(seq, effect.player());
            write::result(&mut self.body, Head { seq, ..event }, links, event.seq, effect);
            self.compare(recorded)?;
        }
        let (found, due) = (results.len(), effects.len());
        if found < due && results.last().map_or(event.seq, |last| last.seq) == chain.last {
            let finding = Finding::incomplete("The file ends here, among an event's results.");
            return Err(Fault::Missing.stop(finding.at(&chain.pit, chain.last)));
        }
        if found != due {
            let problem = format!("The rules give it {due} results, but the file has {found}.");
            return Err(self.mismatch(event.seq, &problem));
        }
        Ok(())
    }

    fn take_controls(&mut self, event: &Proven, engine: u8) -> Result<(), Stop> {
        let earlier = self.pit.controls.as_ref().map_or(0, |controls| controls.seq);
        let named = event.controls.unwrap_or(0);
        if (engine == 2) != (named > 0) || !(earlier..event.seq).contains(&named) {
            return Err(self.mismatch(event.seq, "These controls cannot have been in force."));
        }
        if let Some(proven) = find(&self.chain.controls, named).filter(|_| named != earlier) {
            let read = |event: &Event| PublishedControls::by(event, named).map(Box::new);
            self.pit.controls = Some(published(proven, EventType::ControlsPublished, read)?);
        }
        Ok(())
    }

    fn take_rules(&mut self, event: &Proven) -> Result<(), Stop> {
        let named = event.rules.and_then(|seq| find(&self.chain.rules, seq));
        if let Some(proven) = named.filter(|it| !self.rules.contains_key(&it.seq)) {
            published(proven, EventType::RulesPublished, |event| {
                let Body::RulesPublished(rules) = &event.body else { return None };
                self.pit.publish_rules(proven.seq, rules);
                Some(())
            })?;
            self.rules.extend(self.pit.rules.clone().map(|rules| (rules.seq, rules)));
        }
        self.pit.rules = event.rules.and_then(|seq| self.rules.get(&seq).cloned());
        Ok(())
    }

    /// Each operator's next instruction is to have the `seq` of its first among these.
    fn take_wallets(&mut self, results: &[Proven]) -> Result<(), Stop> {
        let mut json = String::new();
        for result in results.iter().rev().filter(|result| result.kind == Kind::Instruction) {
            let entry = result.read(&mut json)?;
            let field = |name| entry.fields.get("instruction")?.get(name);
            let next = || Some((field("operator")?.string()?, field("seq")?.integer::<u64>()?));
            self.pit.wallets.extend(next().map(|(operator, seq)| (operator.into(), seq - 1)));
        }
        Ok(())
    }

    fn compare(&self, recorded: &Proven) -> Result<(), Stop> {
        if self.body == entries::body_of(recorded.text.as_bytes()) {
            return Ok(());
        }
        let findings = entries::compare(&recorded.read(&mut String::new())?, &self.body);
        Err(Stop { fault: Fault::Rules, findings })
    }

    fn mismatch(&self, seq: u64, problem: &str) -> Stop {
        Fault::Rules.stop(Finding::mismatch(problem).at(&self.chain.pit, seq))
    }
}

/// What an entry published, which must be an accepted event of this type.
fn published<T>(
    proven: &Proven,
    kind: EventType,
    read: impl FnOnce(&Event) -> Option<T>,
) -> Result<T, Stop> {
    let mut json = String::new();
    let entry = proven.read(&mut json)?;
    let foreign = || {
        let problem = format!("It is named as an accepted {}, which it is not.", kind.word());
        Fault::Foreign.stop(Finding::tampered(problem).at(entry.pit(), entry.seq))
    };
    if entry.string("verdict") != Some(Ruling::Accepted.word()) {
        return Err(foreign());
    }
    with_event(&entry, |event| read(event).ok_or_else(foreign))
}
