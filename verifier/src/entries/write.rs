//! The body of each kind of entry: its fields, in their order. Each function replaces `out`.

pub use super::spelling::Escaped;
use super::spelling::{Spelt, enclose, fields, member, object};
use super::{Arrival, Delivery, Forward, Kind, Links, MalformedRecord, START, Source};
use crate::engine::{Award, Code, Decision, Effect, Instruction, Line, Pit, Prize, Ruling};
use crate::proofs::to_base64;
use crate::records::Event;
use crate::words::Word;

const NULL: Option<u8> = None;

/// What every entry starts with.
#[derive(Debug, Clone, Copy)]
pub struct Head<'a> {
    pub pit: &'a str,
    pub seq: u64,
    pub engine: u8,
}

impl Head<'_> {
    fn write(self, out: &mut Vec<u8>, kind: Kind) {
        out.clear();
        out.extend_from_slice(START);
        self.pit.spell(out);
        fields!(out; seq: self.seq, kind: kind, engine: self.engine);
    }
}

pub fn genesis(out: &mut Vec<u8>, head: Head, secret: &[u8; 32], source: Option<&Source>) {
    head.write(out, Kind::Genesis);
    fields!(out; secret: const_hex::encode(secret), source: source);
}

/// An event as it was received.
#[derive(Debug, Clone, Copy)]
pub struct Received<'a> {
    pub event: &'a Event<'a>,
    pub text: Escaped<'a>,
    pub delivery: Delivery<'a>,
}

/// `caused` is the number of the decision's results, unless some players are unseen.
pub fn event(
    out: &mut Vec<u8>,
    head: Head,
    links: Links,
    received: &Received,
    decision: &Decision,
    caused: u64,
) {
    let Received { event, text, delivery } = received;
    head.write(out, Kind::Event);
    write_links(out, event.round, links);
    fields!(out;
        rules: decision.rules, controls?: decision.controls, type: event.kind, id: event.id,
        verdict: decision.ruling, code: decision.code, caused: caused,
        warning?: decision.warning.as_deref(), text: text);
    write_delivery(out, delivery);
}

pub fn malformed(out: &mut Vec<u8>, head: Head, pit: &Pit, record: &MalformedRecord) {
    let value = record.value.as_deref();
    let text = value.and_then(|value| str::from_utf8(value).ok());
    let (length, sha256) = record.whole.unzip();
    head.write(out, Kind::Event);
    fields!(out;
        round: NULL, rules: pit.rules.as_ref().map(|rules| rules.seq),
        controls?: pit.controls.as_ref().map(|controls| controls.seq), type: NULL, id: NULL,
        verdict: Ruling::Refused, code: Code::Malformed, caused: 0_u8, reason: record.reason,
        text: text, base64?: value.filter(|_| text.is_none()).map(to_base64),
        length?: length, sha256?: sha256);
    write_delivery(out, &record.delivery);
}

pub fn forward(out: &mut Vec<u8>, head: Head, forward: &Forward) {
    head.write(out, Kind::Forward);
    write_arrival(out, forward.arrival);
    fields!(out; to_pit: forward.to_pit, to_partition: forward.to_partition);
}

/// One of the results of the event whose entry is `cause`.
pub fn result(out: &mut Vec<u8>, head: Head, links: Links, cause: u64, effect: &Effect) {
    match effect {
        Effect::Jackpot(change) => {
            head.write(out, Kind::Jackpot);
            write_links(out, None, links);
            fields!(out;
                cause: cause, rules: change.rules, currency: change.currency,
                decimals: change.decimals, before: change.before, after: change.after);
        }
        Effect::Revision(it) => {
            head.write(out, Kind::Revision);
            write_links(out, Some(&it.round), links);
            fields!(out;
                cause: cause, revision: it.number, action: it.action, round_rules: it.round_rules,
                rules: it.rules, seed: it.bounds.seed, ceiling: it.bounds.ceiling,
                players: it.players, progressive_bets: it.progressive_bets, awards: it.awards,
                before: it.before, after: it.after, movement: it.movement);
        }
        Effect::Instruction(instruction) => {
            head.write(out, Kind::Instruction);
            write_links(out, Some(&instruction.occasion.round), links);
            fields!(out; cause: cause, instruction: (head, &**instruction));
        }
    }
}

fn write_links(out: &mut Vec<u8>, round: Option<&str>, links: Links) {
    fields!(out;
        round: round, prev: links.prev, prev_table: links.prev_table,
        prev_player?: links.prev_player);
}

fn write_delivery(out: &mut Vec<u8>, delivery: &Delivery) {
    let Some(arrival) = delivery.arrival else { return };
    fields!(out; key?: delivery.key);
    write_arrival(out, arrival);
    fields!(out; forwarded?: delivery.forwarded);
}

fn write_arrival(out: &mut Vec<u8>, it: Arrival) {
    fields!(out; partition: it.partition, offset: it.offset, arrived_ms: it.arrived_ms);
}

impl Spelt for Arrival {
    fn spell(&self, out: &mut Vec<u8>) {
        object(out, |out| write_arrival(out, *self));
    }
}

impl Spelt for Source {
    fn spell(&self, out: &mut Vec<u8>) {
        object(out, |out| {
            fields!(out;
                partition: self.partition, partitions: self.partitions, topic_ids: self.topic_ids);
        });
    }
}

impl Spelt for [(String, String)] {
    fn spell(&self, out: &mut Vec<u8>) {
        object(out, |out| self.iter().for_each(|(name, value)| member(out, name, value.as_str())));
    }
}

impl Spelt for [Award] {
    fn spell(&self, out: &mut Vec<u8>) {
        object(out, |out| self.iter().for_each(|award| member(out, award.line.word(), award)));
    }
}

impl Spelt for Award {
    fn spell(&self, out: &mut Vec<u8>) {
        object(out, |out| {
            fields!(out; meter: self.meter, winners: self.winners, share: self.share);
        });
    }
}

impl Spelt for (Head<'_>, &Instruction) {
    fn spell(&self, out: &mut Vec<u8>) {
        let (head, it) = *self;
        let (occasion, payee) = (&it.occasion, &it.payee);
        object(out, |out| {
            fields!(out;
                v: 1_u8, id: it.id, seq: it.seq, kind: occasion.kind, pit: head.pit,
                table: occasion.table.as_deref(), round: occasion.round, operator: payee.operator,
                player: payee.player, currency: payee.currency, revision: occasion.revision,
                amount: it.amount, staked: it.staked, returned: it.returned, lines: it.lines,
                reason: occasion.reason.as_deref(), at: occasion.at);
            if head.engine == 2 {
                fields!(out; withheld: it.withheld, hold: it.hold);
            }
        });
    }
}

impl Spelt for [Line] {
    fn spell(&self, out: &mut Vec<u8>) {
        enclose(out, *b"[]", |out| {
            for line in self {
                out.push(b',');
                line.spell(out);
            }
        });
    }
}

impl Spelt for Line {
    fn spell(&self, out: &mut Vec<u8>) {
        let from_meter = match self.prize {
            Some(Prize::P1 { from_meter, .. }) => Some(from_meter),
            _ => None,
        };
        object(out, |out| {
            fields!(out;
                bet: self.bet, debit: self.debit, stake: self.stake, returned: self.returned,
                outcome: self.outcome, prize?: self.prize, from_meter?: from_meter);
        });
    }
}
