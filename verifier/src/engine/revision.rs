//! One settlement of a round: a close, a correction after it, or a void.

use super::instructions::Issuer;
use super::jackpot::{SCALE, scaled};
use super::payouts::Showdown;
use super::*;
use crate::records::{BASIS_POINTS, Bet, Progressive};

/// The revision, and then an instruction for each player.
pub fn revise(
    pit: &mut Pit,
    round: &mut Round,
    event: &Event,
    action: InstructionKind,
    unseen: &Unseen,
) -> Result<Vec<Effect>, Undecidable> {
    let (Some(present), Some(own)) = (pit.rules.clone(), round.rules.clone()) else {
        return Ok(Vec::new());
    };
    let (before, bounds) = (pit.jackpot.checked()?, Bounds::of(&present.rules));
    round.revision += 1;
    let issuer = Issuer::new(event, round, action, None);

    let has_progressive = |player: &&Player| player.stake(Bet::Progressive).is_some();
    let progressive_bets = round.players.values().filter(has_progressive).count() as u64;
    let progressive_bets = progressive_bets.max(unseen.progressive_bets);
    let showdown =
        (action != InstructionKind::Void).then(|| Showdown::new(&own.rules, &round.layout));
    let (played, awards) = match &showdown {
        None => Default::default(),
        Some(showdown) => {
            let mut winners = [0; Hand::ALL.len()];
            for line in round.players.values().filter_map(|player| showdown.p1_line(player)) {
                winners[line as usize] += 1;
            }
            let winners = |line: Hand| winners[line as usize].max(unseen.winners[line as usize]);
            let start = *round.start.get_or_insert((before, bounds));
            play_jackpot(start, &own.rules.progressive, progressive_bets, winners)?
        }
    };

    let base = before - round.movement;
    let after = (base + played).levelled(bounds).checked()?;
    (pit.jackpot, round.movement) = (after, (after - base).checked()?);

    let mut results = Vec::with_capacity(round.players.len() + 1);
    for player in round.players.values_mut() {
        let line = |stake: &Stake| match &showdown {
            Some(showdown) => showdown.line(player, stake, &awards),
            None => Ok(stake.line(Outcome::Void, stake.amount.into())),
        };
        let lines = player.stakes.iter().map(line).collect::<Result<_, _>>()?;
        results.push(issuer.settle(pit, &mut round.holds, player, lines).into());
    }
    let revision = Revision {
        round: event.round.unwrap_or_default().into(),
        number: round.revision,
        action,
        round_rules: own.seq,
        rules: present.seq,
        bounds,
        players: unseen.players.max(round.players.len() as u64),
        progressive_bets,
        awards,
        before,
        after,
        movement: round.movement,
    };
    results.insert(0, Effect::Revision(Box::new(revision)));
    Ok(results)
}

/// How the round moves the jackpot that its first close found, and what it awards.
fn play_jackpot(
    (start, bounds): (Jackpot, Bounds),
    rules: &Progressive,
    bets: u64,
    winners_of: impl Fn(Hand) -> u64,
) -> Result<(Jackpot, Vec<Award>), Undecidable> {
    let staked = i128::from(bets) * i128::from(rules.stake);
    let meter = staked * i128::from(rules.meter_bp);
    let reserve = staked * i128::from(rules.reserve_bp);
    let contributions =
        Jackpot { meter, reserve, contributed: meter + reserve, ..Jackpot::default() };
    let mut jackpot = (start + contributions).levelled(bounds).checked()?;

    let mut awards = Vec::new();
    for (&line, &part) in rules.p1_bp.iter().filter(|&(&line, _)| winners_of(line) > 0) {
        let winners = winners_of(line);
        let divisor = i128::from(BASIS_POINTS) * i128::from(winners) * SCALE;
        let share = (jackpot.meter * i128::from(part)).div_euclid(divisor);
        awards.push(Award { line, meter: Figure(jackpot.meter), winners, share });
        let paid = share * i128::from(winners) * SCALE;
        jackpot.meter -= paid;
        jackpot.awarded += paid;
        if part == BASIS_POINTS {
            jackpot.fund(scaled(bounds.seed));
        }
    }
    Ok((jackpot.levelled(bounds) - start, awards))
}
