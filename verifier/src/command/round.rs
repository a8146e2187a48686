//! A verified round in the terminal.

use super::output::grouped;
use crate::evidence::outcome::{BestHand, Dealt, Outcome, PlayerView, Signoff};
use crate::words::Word;

pub fn lines(outcome: &Outcome) -> Vec<String> {
    let view = &outcome.view;
    let (round, pit, status, as_of) = (&view.round, &view.pit, view.status, view.as_of);
    let mut lines = vec![format!("Round {round} of pit {pit}: {status}, as of entry {as_of}")];
    if let (Some(table), Some(at)) = (&view.table, &view.opened_at) {
        lines.push(format!("  opened at table {table}, {at}"));
    }
    for dealt in &view.cards {
        let hand = view.dealer_hand.as_ref().filter(|_| dealt.to == "dealer");
        let hand = hand.map_or_else(String::new, |hand| format!(", {}", best(hand)));
        lines.push(format!("  {:8}{}{hand}", place(dealt), dealt.cards.join(" ")));
    }
    for player in &view.players {
        lines.push(String::new());
        lines.extend(player_lines(outcome, player));
    }
    lines.push(String::new());
    lines.extend(outcome.signoffs.iter().map(|it| signoff(outcome, it)));
    lines.extend(outcome.holds.iter().map(|hold| {
        let sum = money(outcome, hold.held + hold.released + hold.forfeited, &hold.payee.currency);
        let (operator, player, status) =
            (&hold.payee.operator, &hold.payee.player, hold.status.word());
        format!("Hold {} on a {} of {operator}/{player}: {sum}, {status}", hold.hold, hold.of)
    }));
    lines.push(String::new());
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    lines
}

fn best(hand: &BestHand) -> String {
    format!("{} ({})", hand.kind.word().replace('_', " "), hand.best_five.join(" "))
}

fn player_lines(outcome: &Outcome, player: &PlayerView) -> Vec<String> {
    let mut heading = vec![format!("Player {}/{}", player.operator, player.player)];
    heading.extend(player.seat.map(|seat| format!("seat {seat}")));
    heading.extend(player.hand.as_ref().map(best));
    heading.extend(player.out.map(|out| format!("out ({})", out.word())));
    let mut lines = vec![heading.join(", ")];

    let own = |amount| money(outcome, amount, player.currency.as_deref().unwrap_or_default());
    for (position, placed) in player.bets.iter().enumerate() {
        let result = player.results.get(position).map_or("not settled".to_owned(), |it| {
            let prize = it.prize.as_ref().map_or_else(String::new, |prize| format!(" ({prize})"));
            format!("{}{prize}, returns {}", it.outcome.word(), own(it.returned))
        });
        lines.push(format!("  {:12}{:>16}  {result}", placed.bet.word(), own(placed.stake.into())));
    }
    for it in &player.refused {
        let stake = money(outcome, it.placed.stake.into(), &it.currency);
        let code = it.code.as_deref().unwrap_or_default();
        lines
            .push(format!("  {:12}{stake:>16}  refused ({code}), to refund", it.placed.bet.word()));
    }
    for (currency, it) in &player.totals {
        let sums = [
            ("staked", it.staked, true),
            ("sent to the wallet", it.paid, true),
            ("withheld", it.withheld, it.withheld != 0),
            ("forfeited", it.forfeited, it.forfeited != 0),
            ("net", it.net, true),
        ];
        let shown = sums.into_iter().filter(|&(_, _, is_shown)| is_shown);
        let sums = shown.map(|(name, sum, _)| format!("{name} {}", money(outcome, sum, currency)));
        lines.push(format!("  In all: {}", sums.collect::<Vec<_>>().join("; ")));
    }
    lines
}

fn place(dealt: &Dealt) -> String {
    dealt.seat.map_or(dealt.to.to_owned(), |seat| format!("seat {seat}"))
}

fn signoff(outcome: &Outcome, signoff: &Signoff) -> String {
    let it = &signoff.signatures;
    let mut parts = vec![format!("Entry {}: {}", it.seq, it.kind.word())];
    parts.extend(signoff.player.as_ref().map(|names| names.join("/")));
    parts.extend(signoff.amount.as_ref().map(|(sum, code)| money(outcome, (*sum).into(), code)));
    parts.extend(signoff.resolution.map(|action| action.word().to_owned()));
    parts.extend(
        signoff.changes.iter().map(|it| format!("{} to {}", place(it), it.cards.join(" "))),
    );
    parts.push(it.code.map_or("accepted".to_owned(), |code| format!("REFUSED ({})", code.word())));
    let keys = it.table_key.iter().chain(&it.officers);
    let names: Vec<&str> = keys.filter_map(|key| key.split('+').next()).collect();
    parts.push(match names.is_empty() {
        true if it.controls.is_none() => "not signed".to_owned(),
        true => "with no signature that counts".to_owned(),
        false => format!("signed by {}", names.join(" and ")),
    });
    parts.extend(signoff.reason.as_ref().map(|reason| format!("with the reason {reason:?}")));
    parts.join(", ")
}

/// Exactly, in the currency's own decimals if the file's rules give them.
fn money(outcome: &Outcome, amount: i128, currency: &str) -> String {
    let (sign, size) = (if amount < 0 { "-" } else { "" }, amount.unsigned_abs());
    match outcome.decimals.get(currency).map(|&decimals| usize::from(decimals)) {
        None => format!("{sign}{} minor units of {currency}", grouped(size)),
        Some(0) => format!("{currency} {sign}{}", grouped(size)),
        Some(decimals) => {
            let unit = 10_u128.pow(decimals as u32);
            format!("{currency} {sign}{}.{:0decimals$}", grouped(size / unit), size % unit)
        }
    }
}
