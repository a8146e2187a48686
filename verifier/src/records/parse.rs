//! The fields of each type of event.

use super::fields::{self, Fields};
use super::values::{self, LARGEST_EXACT, amount, currency, id, integer, number, text, word};
use super::*;
use crate::fingerprint::Fingerprint;

pub fn event<'a>(json: &'a Json<'a>, fields: &mut Fields<'a>) -> Read<Event<'a>> {
    let is_signed = fields.required("v", |value| integer(value, 1..=2))? == 2;
    let kind: EventType = fields.required("type", word)?;
    let needs_signing = matches!(kind, EventType::ControlsPublished | EventType::HoldResolved);
    let fits = if is_signed { kind.may_be_signed() } else { !needs_signing };
    require(fits, "v: this type has no such version")?;
    Ok(Event {
        kind,
        id: fields.required("id", id)?,
        pit: fields.required("pit", values::pit)?,
        at: fields.required("at", Time::read)?,
        round: if kind.has_round() { Some(fields.required("round", id)?) } else { None },
        body: body(kind, is_signed, fields)?,
        approval: if kind.has_approval() { Some(approval(fields)?) } else { None },
        meta: fields.optional("meta", meta)?,
        signed: if is_signed { Some(Box::new(signed::read(json, kind, fields)?)) } else { None },
    })
}

fn body<'a>(kind: EventType, is_signed: bool, fields: &mut Fields<'a>) -> Read<Body<'a>> {
    Ok(match kind {
        EventType::RulesPublished => {
            Body::RulesPublished(Box::new(fields.required("rules", Rules::read)?))
        }
        EventType::JackpotAdjusted => Body::JackpotAdjusted {
            meter: fields.required("meter", number)?,
            reserve: fields.required("reserve", number)?,
        },
        EventType::ControlsPublished => {
            Body::ControlsPublished(Box::new(fields.required("controls", Controls::read)?))
        }
        EventType::RoundOpened => Body::RoundOpened(Opening {
            table: fields.required("table", id)?,
            dealer: fields.optional("dealer", id)?,
            deck: fields.optional("deck", id)?,
            video: fields.optional("video", text)?,
        }),
        EventType::BetPlaced => Body::BetPlaced(Wager {
            player: player(fields)?,
            bet: fields.required("bet", word)?,
            amount: fields.required("amount", amount)?,
            currency: fields.required("currency", currency)?,
            debit: fields.required("debit", id)?,
            seat: fields.optional("seat", number)?,
            balance: fields.optional("balance", number)?,
        }),
        EventType::BettingClosed => Body::BettingClosed,
        EventType::CardsDealt => Body::CardsDealt(Deal::read(fields)?),
        EventType::DecisionMade => Body::DecisionMade {
            player: player(fields)?,
            bet: fields.required("bet", street)?,
            action: fields.required("action", word)?,
            balance: fields.optional("balance", number)?,
        },
        EventType::RoundClosed if is_signed => Body::RoundClosed {
            deals: fields.optional("deals", |value| Deal::read_many(value, 0))?,
        },
        EventType::RoundClosed => Body::RoundClosed { deals: None },
        EventType::RoundVoided => Body::RoundVoided,
        EventType::CardsCorrected => Body::CardsCorrected {
            changes: fields.required("changes", |value| Deal::read_many(value, 1))?,
        },
        EventType::PlayerAdjusted => Body::PlayerAdjusted {
            player: player(fields)?,
            amount: fields.required("amount", adjustment)?,
            currency: fields.required("currency", currency)?,
        },
        EventType::HoldResolved => Body::HoldResolved {
            player: player(fields)?,
            hold: fields.required("hold", id)?,
            action: fields.required("action", word)?,
            amount: fields.required("amount", |value| integer(value, 1..=LARGEST_EXACT))?,
        },
    })
}

fn player<'a>(fields: &mut Fields<'a>) -> Read<PlayerId<'a>> {
    let operator = fields.required("operator", id)?;
    Ok(PlayerId { operator, player: fields.required("player", id)? })
}

fn approval<'a>(fields: &mut Fields<'a>) -> Read<Approval<'a>> {
    let reason = fields.required("reason", text)?;
    require(!reason.is_empty(), "reason: is empty")?;
    let requested_by = fields.required("requested_by", id)?;
    Ok(Approval { reason, requested_by, approved_by: fields.required("approved_by", id)? })
}

fn street(value: &Json) -> Read<Bet> {
    let bet = word(value)?;
    require(bet >= Bet::Flop, "should be flop, turn or river").map(|()| bet)
}

fn adjustment(value: &Json) -> Read<i64> {
    let amount = number(value)?;
    require(amount != 0, "should not be 0").map(|()| amount)
}

/// Only its value counts, so it is sorted, and equal numbers are spelt alike.
fn meta(value: &Json) -> Read<Fingerprint> {
    fields::members(value)?;
    let (mut sorted, mut bytes) = (value.clone(), Vec::new());
    sorted.sort();
    sorted.write_with(&mut bytes, &|number, out| out.extend(exact_value(number).as_bytes()));
    Ok(Fingerprint::of_bytes(&bytes))
}

fn exact_value(number: &str) -> String {
    if let Some(integer) = Json::Number(number).integer_text() {
        return integer.to_owned();
    }
    match number.parse::<f64>().unwrap_or(f64::NAN) {
        0.0 => "0".to_owned(),
        whole if whole.fract() == 0.0 => format!("{whole:.0}"),
        other => format!("{other:e}"),
    }
}
