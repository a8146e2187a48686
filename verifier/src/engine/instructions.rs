//! What wallets are told to pay, and what is held back for review.

use std::sync::Arc;

use sha1::{Digest, Sha1};
use uuid::Uuid;

use super::*;
use crate::fingerprint::FingerprintMap;
use crate::records::{PlayerId, Resolution, Wager};

const NAMESPACE: Uuid = Uuid::from_u128(0x7c1d0b6e_52a4_4f0e_9b3a_6d8f41c5e297);

type Holds = FingerprintMap<Hold>;

/// Makes the instructions of one event.
pub struct Issuer<'a> {
    pit: &'a str,
    occasion: Arc<Occasion>,
}

impl<'a> Issuer<'a> {
    /// `code` is that of a refunded bet.
    pub fn new(
        event: &Event<'a>,
        round: &Round,
        kind: InstructionKind,
        code: Option<Code>,
    ) -> Self {
        let reason = code.map(Code::word).or(event.approval.as_ref().map(|it| it.reason));
        let occasion = Occasion {
            kind,
            table: round.table.clone(),
            round: event.round.unwrap_or_default().into(),
            revision: if kind <= InstructionKind::Void { round.revision } else { 0 },
            reason: reason.map(str::to_owned),
            at: event.at,
        };
        Self { pit: event.pit, occasion: Arc::new(occasion) }
    }

    /// An instruction to pay what its lines return. `naming` ends the name of its id.
    fn issue(&self, pit: &mut Pit, payee: Payee, naming: &[&str], lines: Vec<Line>) -> Instruction {
        let mut name = Sha1::new_with_prefix(NAMESPACE.as_bytes()).chain_update(self.pit);
        for value in [&*self.occasion.round, &payee.operator, &payee.player].iter().chain(naming) {
            name.update("\n");
            name.update(value);
        }
        let hash = name.finalize();
        let id = uuid::Builder::from_sha1_bytes(std::array::from_fn(|byte| hash[byte])).into_uuid();

        let seq = pit.wallets.entry(payee.operator.clone()).or_default();
        *seq = seq.saturating_add(1);
        let returned = lines.iter().map(|line| line.returned).sum();
        Instruction {
            occasion: self.occasion.clone(),
            id,
            seq: *seq,
            payee,
            amount: returned,
            staked: lines.iter().map(|line| i128::from(line.stake)).sum(),
            returned,
            lines,
            withheld: 0,
            hold: None,
        }
    }

    /// A player's instruction for a revision.
    pub fn settle(
        &self,
        pit: &mut Pit,
        holds: &mut Holds,
        player: &mut Player,
        lines: Vec<Line>,
    ) -> Instruction {
        let mut number = itoa::Buffer::new();
        let naming = ["revision", number.format(self.occasion.revision)];
        let mut it = self.issue(pit, player.payee.clone(), &naming, lines);
        let last = std::mem::replace(&mut player.returned, it.returned);
        it.amount = it.returned - last;
        let floor = it.staked.max(last);
        if let Some(hold) = player.hold.and_then(|id| holds.get_mut(&hold_key(id))) {
            it.withheld = (it.returned - hold.floor).max(0);
            it.amount -= it.withheld - hold.withheld;
            it.hold = Some(hold.id);
            hold.withheld = it.withheld;
        } else if pit
            .controls()
            .is_some_and(|c| c.is_large(it.returned - floor, &it.payee.currency))
        {
            begin_hold(holds, &mut it, floor);
            player.hold = it.hold;
        }
        it
    }
}

fn hold_key(id: Uuid) -> Fingerprint {
    Fingerprint::of_ids([id.hyphenated().encode_lower(&mut Uuid::encode_buffer())])
}

/// Withholds all that an instruction returns above the floor.
fn begin_hold(holds: &mut Holds, instruction: &mut Instruction, floor: i128) {
    let (id, withheld) = (instruction.id, instruction.returned - floor);
    instruction.amount -= withheld;
    instruction.withheld = withheld;
    instruction.hold = Some(id);
    let (player, currency) =
        (instruction.payee.id().fingerprint(), instruction.payee.currency.clone());
    holds.insert(hold_key(id), Hold { id, player, currency, floor, withheld, resolved: false });
}

pub fn refund(
    pit: &mut Pit,
    round: &mut Round,
    event: &Event,
    bet: &Wager,
    code: Code,
) -> Instruction {
    let stake = Stake { bet: bet.bet, amount: bet.amount, debit: bet.debit.into() };
    let lines = vec![stake.line(Outcome::Refund, bet.amount.into())];
    let issuer = Issuer::new(event, round, InstructionKind::Refund, Some(code));
    let payee = Payee::new(bet.player, &bet.currency);
    let mut refund = issuer.issue(pit, payee, &["refund", bet.bet.word(), bet.debit], lines);
    if pit.controls().is_some_and(|controls| {
        controls.is_large(refund.staked, &bet.currency)
            || !controls.lists_operator(bet.player.operator)
    }) {
        begin_hold(&mut round.holds, &mut refund, 0);
    }
    refund
}

pub fn adjustment(
    pit: &mut Pit,
    round: &Round,
    event: &Event,
    payee: Payee,
    amount: i64,
) -> Instruction {
    let issuer = Issuer::new(event, round, InstructionKind::Adjustment, None);
    let empty = issuer.issue(pit, payee, &["adjustment", event.id], Vec::new());
    Instruction { amount: amount.into(), returned: amount.into(), ..empty }
}

pub fn resolution(
    pit: &mut Pit,
    round: &mut Round,
    event: &Event,
    player: PlayerId,
    hold_id: &str,
    action: Resolution,
) -> Option<Instruction> {
    let is_release = action == Resolution::Release;
    let kind = if is_release { InstructionKind::Release } else { InstructionKind::Forfeit };
    let issuer = Issuer::new(event, round, kind, None);
    let hold = round.holds.get_mut(&Fingerprint::of_ids([hold_id]))?;
    hold.resolved = true;
    if is_release && let Some(player) = round.players.get_mut(&hold.player) {
        player.hold.take_if(|current| *current == hold.id);
    }
    let (amount, withheld) = if is_release { (hold.withheld, 0) } else { (0, hold.withheld) };
    let empty =
        issuer.issue(pit, Payee::new(player, &hold.currency), &["hold", hold_id], Vec::new());
    Some(Instruction { amount, withheld, hold: Some(hold.id), ..empty })
}
