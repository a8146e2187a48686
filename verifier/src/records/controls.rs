use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::fields::{self, ANY_LENGTH, Fields};
use super::values::{self, LARGEST_EXACT, owned_id};
use super::{EventType, Read, require, signed};
use crate::json::Json;
use crate::proofs::VerifierKey;

#[derive(Debug, Clone, Serialize)]
pub struct Controls {
    pub officers: Vec<Officer>,
    pub tables: Option<Vec<String>>,
    pub operators: Option<Vec<String>>,
    pub table_keys: Option<BTreeMap<String, Vec<VerifierKey>>>,
    pub hold_from: Option<BTreeMap<String, i64>>,
    pub progressive_open: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Officer {
    pub key: VerifierKey,
    pub may: Vec<EventType>,
}

impl Controls {
    pub fn lists_table(&self, table: &str) -> bool {
        self.tables.as_ref().is_none_or(|tables| tables.iter().any(|listed| listed == table))
    }

    pub fn lists_operator(&self, operator: &str) -> bool {
        self.operators.as_ref().is_none_or(|all| all.iter().any(|listed| listed == operator))
    }

    /// Whether a sum is large enough to be held.
    pub fn is_large(&self, sum: i128, currency: &str) -> bool {
        let figure = |figures: &BTreeMap<String, i64>| figures.get(currency).copied().unwrap_or(1);
        self.hold_from.as_ref().is_some_and(|figures| sum >= figure(figures).into())
    }

    pub(super) fn read(value: &Json) -> Read<Self> {
        let controls = fields::object(value, |fields| {
            let officer = |value| fields::object(value, Officer::read);
            let ids = |value| fields::array(value, ANY_LENGTH, owned_id);
            let keys = |value| fields::array(value, 1..=4, signed::key);
            let figure = |value| values::integer(value, 1..=LARGEST_EXACT);
            Ok(Self {
                officers: fields.required("officers", |it| fields::array(it, 2..=100, officer))?,
                tables: fields.optional("tables", ids)?,
                operators: fields.optional("operators", ids)?,
                table_keys: fields.optional("table_keys", |it| fields::map(it, owned_id, keys))?,
                hold_from: fields.optional("hold_from", |it| fields::map(it, upper, figure))?,
                progressive_open: fields.required("progressive_open", values::flag)?,
            })
        })?;
        controls.check().map(|()| controls)
    }

    fn check(&self) -> Read<()> {
        let officers = || self.officers.iter().map(|officer| &officer.key);
        let mut names = BTreeSet::new();
        let differ = officers().all(|key| names.insert(values::fold_case(&key.name)));
        require(differ, "two officers have one name")?;

        let tables = self.table_keys.iter().flat_map(BTreeMap::values).flatten();
        let mut publics = BTreeSet::new();
        let differ = officers().chain(tables).all(|key| publics.insert(key.public));
        require(differ, "a public key is there twice")?;

        let two_may = |kind| self.officers.iter().filter(|it| it.may.contains(&kind)).count() >= 2;
        require(
            two_may(EventType::ControlsPublished) && two_may(EventType::HoldResolved),
            "two officers must be able to sign controls, and two to resolve holds",
        )
    }
}

impl Officer {
    fn read(fields: &mut Fields) -> Read<Self> {
        let signable = |value| {
            let kind: EventType = values::word(value)?;
            require(kind.may_be_signed(), "has a type that is never signed").map(|()| kind)
        };
        Ok(Self {
            key: fields.required("key", signed::key)?,
            may: fields.required("may", |value| fields::array(value, ANY_LENGTH, signable))?,
        })
    }
}

fn upper(value: &Json) -> Read<String> {
    let code = owned_id(value)?;
    require(code == code.to_uppercase(), "should be in upper case").map(|()| code)
}
