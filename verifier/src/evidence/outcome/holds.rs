use serde::Serialize;
use uuid::Uuid;

use crate::engine::{Instruction, InstructionKind, Payee};
use crate::fingerprint::{Fingerprint, FingerprintMap};
use crate::words::words;

words! {
    HoldStatus {
        Waiting = "waiting",
        Empty = "empty",
        Released = "released",
        Forfeited = "forfeited",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Hold {
    pub hold: Uuid,
    /// `win` or `refund`.
    pub of: &'static str,
    #[serde(flatten)]
    pub payee: Payee,
    pub status: HoldStatus,
    pub held: i128,
    pub released: i128,
    pub forfeited: i128,
}

/// In the order in which they began.
pub(super) fn of(instructions: &[Instruction]) -> Vec<Hold> {
    let mut holds = FingerprintMap::<Hold>::default();
    for instruction in instructions {
        let Some(id) = instruction.hold else { continue };
        let (key, kind) = (Fingerprint::of_bytes(id.as_bytes()), instruction.occasion.kind);
        let earlier = holds.get(&key);
        let status = match (kind, earlier.map(|hold| hold.status)) {
            (InstructionKind::Release, _) => HoldStatus::Released,
            (InstructionKind::Forfeit, _) | (_, Some(HoldStatus::Forfeited)) => {
                HoldStatus::Forfeited
            }
            _ if instruction.withheld == 0 => HoldStatus::Empty,
            _ => HoldStatus::Waiting,
        };
        let only_if = |wanted, amount| if status == wanted { amount } else { 0 };
        let begins = if kind == InstructionKind::Refund { "refund" } else { "win" };
        let hold = Hold {
            hold: id,
            of: earlier.map_or(begins, |hold| hold.of),
            payee: instruction.payee.clone(),
            status,
            held: only_if(HoldStatus::Waiting, instruction.withheld),
            released: only_if(HoldStatus::Released, instruction.amount),
            forfeited: only_if(HoldStatus::Forfeited, instruction.withheld),
        };
        holds.insert(key, hold);
    }
    holds.values().cloned().collect()
}
