use serde::{Deserialize, Serialize};

use crate::fingerprint::FingerprintMap;
use crate::records::PlayerId;

#[derive(Debug, Clone, Copy)]
pub struct Links {
    pub prev: Option<u64>,
    pub prev_table: Option<u64>,
    /// `None` for an entry that belongs to no player, and so has no such field.
    pub prev_player: Option<Option<u64>>,
}

/// The ends of the links among one round's entries, or among those that have no round.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Chain {
    pub last: Option<u64>,
    last_of_table: Option<u64>,
    last_of_player: FingerprintMap<u64>,
}

impl Chain {
    /// Adds entry `seq`, and gives its links.
    pub fn join(&mut self, seq: u64, player: Option<PlayerId>) -> Links {
        let links = Links {
            prev: self.last.replace(seq),
            prev_table: self.last_of_table,
            prev_player: player.map(|player| self.last_of_player.insert(player.fingerprint(), seq)),
        };
        if player.is_none() {
            self.last_of_table = Some(seq);
        }
        links
    }
}
