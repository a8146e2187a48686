//! What is different about one player's file, which lacks the other players' events.

use super::chain::{Chain, with_event};
use super::file::PlayerName;
use super::proven::Proven;
use super::{Fault, Stop};
use crate::engine::{Code, Ruling, Unseen};
use crate::entries::{Entry, Kind};
use crate::findings::Finding;
use crate::json::Json;
use crate::records::{Bet, Body, Event, EventType, Hand, Place, PlayerId};
use crate::words::Word;

#[derive(Debug)]
pub struct OnePlayer {
    pub name: PlayerName,
    /// The `seq` of their last entry.
    pub last: u64,
    /// Whether the record says that a bet of theirs was accepted.
    has_bet: bool,
}

impl OnePlayer {
    /// Step 5.
    pub fn of(name: PlayerName, entries: &[Proven]) -> Result<Self, Stop> {
        let (mut last, mut has_bet, mut has_other) = (None, false, false);
        let mut json = String::new();
        for proven in entries {
            let entry = proven.read(&mut json)?;
            let Some(is_theirs) = is_of(name.id(), &entry)? else { continue };
            last = Some(entry.seq);
            has_other |= !is_theirs;
            has_bet |= entry.string("type") == Some(EventType::BetPlaced.word())
                && entry.string("verdict") == Some(Ruling::Accepted.word());
        }
        let problem = "The entries are not those of the one player whom the file names.";
        let last = last.filter(|_| !has_other);
        let last = last.ok_or_else(|| Fault::Foreign.stop(Finding::tampered(problem)))?;
        Ok(Self { name, last, has_bet })
    }

    /// The first event from their last entry on whose results the file visibly lacks.
    pub fn first_short(&self, chain: &Chain) -> Option<u64> {
        let mut late =
            chain.events().filter(|(event, _)| event.seq >= self.last && event.caused > 0);
        let is_short = |last: &Proven| last.kind == Kind::Revision && self.has_bet;
        late.find(|(_, results)| results.last().is_none_or(is_short)).map(|(event, _)| event.seq)
    }
}

/// `None` if the entry belongs to no player.
fn is_of(player: PlayerId, entry: &Entry) -> Result<Option<bool>, Stop> {
    if let Some(instruction) = entry.fields.get("instruction") {
        let string = |name| instruction.get(name).and_then(Json::string).unwrap_or_default();
        Ok(Some(player == PlayerId { operator: string("operator"), player: string("player") }))
    } else if entry.fields.get("prev_player").is_some() {
        with_event(entry, |event| Ok(event.player().map(|owner| owner == player)))
    } else {
        Ok(None)
    }
}

/// Takes what the record of an event, and of any revision, says that other players brought about.
pub fn take(unseen: &mut Unseen, entry: &Entry, event: &Event, revision: Option<&Entry>) {
    let is_refused = entry.string("verdict") == Some(Ruling::Refused.word());
    let code = entry.string("code").and_then(Code::from_word);
    unseen.refusal = code.filter(|&code| is_refused && may_depend_on_others(code, event));
    let Some(revision) = revision else { return };
    let winners =
        |line: Hand| revision.fields.get("awards")?.get(line.word())?.get("winners")?.integer();
    unseen.players = revision.count("players").unwrap_or(0);
    unseen.progressive_bets = revision.count("progressive_bets").unwrap_or(0);
    unseen.winners = std::array::from_fn(|line| winners(Hand::ALL[line]).unwrap_or(0));
}

fn may_depend_on_others(code: Code, event: &Event) -> bool {
    match (code, &event.body) {
        (Code::IdConflict, _) => true,
        (Code::SeatTaken | Code::RoundFull, Body::BetPlaced(wager)) => wager.bet == Bet::Ante,
        (Code::TooEarly, Body::CardsDealt(deal)) => deal.place == Place::Flop,
        (Code::CardsMissing | Code::DuplicateCard, body) => {
            matches!(body, Body::RoundClosed { .. } | Body::CardsCorrected { .. })
        }
        _ => false,
    }
}
