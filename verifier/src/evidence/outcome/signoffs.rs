use serde::Serialize;

use super::Dealt;
use crate::engine::{Code, Decision, Pit, Round, Ruling, authority};
use crate::records::{Body, Event, EventType, Resolution};

/// A close or an amendment, accepted or not: what it asked for, and who stood behind it.
#[derive(Debug, Serialize)]
pub struct Signoff {
    #[serde(flatten)]
    pub signatures: Signatures,
    pub at: String,
    /// These three are only what somebody typed, unless officers signed.
    pub reason: Option<String>,
    pub requested_by: Option<String>,
    pub approved_by: Option<String>,
    /// The operator and the player.
    pub player: Option<[String; 2]>,
    /// Of an adjustment, with its currency.
    pub amount: Option<(i64, String)>,
    pub resolution: Option<Resolution>,
    pub changes: Vec<Dealt>,
}

/// One of `signatures`.
#[derive(Debug, Serialize)]
pub struct Signatures {
    pub seq: u64,
    #[serde(rename = "type")]
    pub kind: EventType,
    pub verdict: Ruling,
    pub code: Option<Code>,
    pub controls: Option<u64>,
    pub authority: &'static str,
    pub officers: Vec<String>,
    pub table_key: Option<String>,
}

impl Signoff {
    pub(super) fn of(
        seq: u64,
        event: &Event,
        decision: &Decision,
        pit: &Pit,
        round: &Round,
    ) -> Option<Self> {
        if !event.kind.may_be_signed() || decision.ruling == Ruling::Duplicate {
            return None;
        }
        let approval = event.approval.as_ref();
        let mut signoff = Self {
            signatures: Signatures::of(seq, event, decision, pit, round),
            at: event.at.to_string(),
            reason: approval.map(|it| it.reason.to_owned()),
            requested_by: approval.map(|it| it.requested_by.to_owned()),
            approved_by: approval.map(|it| it.approved_by.to_owned()),
            player: event.player().map(|it| [it.operator, it.player].map(str::to_owned)),
            amount: None,
            resolution: None,
            changes: Vec::new(),
        };
        match &event.body {
            Body::PlayerAdjusted { amount, currency, .. } => {
                signoff.amount = Some((*amount, currency.to_string()));
            }
            Body::HoldResolved { action, .. } => signoff.resolution = Some(*action),
            Body::CardsCorrected { changes } => {
                signoff.changes =
                    changes.iter().map(|it| Dealt::new(it.place, &it.cards)).collect();
            }
            _ => {}
        }
        Some(signoff)
    }
}

impl Signatures {
    fn of(seq: u64, event: &Event, decision: &Decision, pit: &Pit, round: &Round) -> Self {
        let states_cards = matches!(event.body, Body::RoundClosed { deals: Some(_) });
        let is_approval = event.approval.is_some();
        let controls = pit.controls().filter(|_| is_approval || states_cards);
        let officers = controls.map(|controls| authority::signing_officers(pit, controls, event));
        let officers: Vec<_> = officers.iter().flatten().map(|it| it.key.to_string()).collect();
        let table_key = authority::signing_table(pit, round, event).filter(|_| states_cards);
        let authority = match is_approval {
            true if controls.is_none() => "typed_names",
            true if authority::has_authority(pit, round, event) => "officers",
            false if table_key.is_some() => "table",
            false if officers.len() >= 2 => "officers",
            _ => "nobody",
        };
        Self {
            seq,
            kind: event.kind,
            verdict: decision.ruling,
            code: decision.code,
            controls: decision.controls,
            authority,
            officers,
            table_key: table_key.map(ToString::to_string),
        }
    }
}
