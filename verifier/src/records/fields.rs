//! Objects, maps and arrays of a record. A member that is null counts as absent.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{Malformed, Read, require};
use crate::json::{Json, Member};

/// An object, of which every member must be asked for.
pub struct Fields<'a> {
    members: &'a [Member<'a>],
    /// How many members are not null, and have not been asked for.
    unread: usize,
    /// Which of the first members were asked for, so that an unknown one can be named.
    read: u64,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn optional<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&'a Json<'a>) -> Read<T>,
    ) -> Read<Option<T>> {
        if self.unread == 0 {
            return Ok(None);
        }
        match self.members.iter().position(|(other, _)| other == name) {
            Some(position) if !self.members[position].1.is_null() => {
                self.unread -= 1;
                self.read |= 1_u64.unbounded_shl(position as u32);
                read(&self.members[position].1).map(Some).map_err(|error| error.within(name))
            }
            _ => Ok(None),
        }
    }

    #[inline(always)]
    pub fn required<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&'a Json<'a>) -> Read<T>,
    ) -> Read<T> {
        self.optional(name, read)?.ok_or_else(|| Malformed::because("is missing").within(name))
    }

    #[cold]
    fn unknown_field(&self) -> Malformed {
        let mut first = self.members.iter().zip(0..u64::BITS);
        let unknown = first.find(|((_, value), bit)| self.read >> bit & 1 == 0 && !value.is_null());
        Malformed::because("is unknown").within(unknown.map_or("a field", |((name, _), _)| name))
    }
}

#[inline(always)]
pub fn object<'a, T>(
    value: &'a Json<'a>,
    read: impl FnOnce(&mut Fields<'a>) -> Read<T>,
) -> Read<T> {
    let members = members(value)?;
    let unread = members.iter().filter(|(_, value)| !value.is_null()).count();
    let mut fields = Fields { members, unread, read: 0 };
    let object = read(&mut fields)?;
    if fields.unread == 0 { Ok(object) } else { Err(fields.unknown_field()) }
}

pub fn map<'a, K: Ord, V>(
    value: &'a Json<'a>,
    read_key: impl Fn(&Json) -> Read<K>,
    read_value: impl Fn(&'a Json<'a>) -> Read<V>,
) -> Read<BTreeMap<K, V>> {
    let mut map = BTreeMap::new();
    for (name, value) in members(value)?.iter().filter(|(_, value)| !value.is_null()) {
        let mut add = || {
            let key = read_key(&Json::String(name.as_ref().into()))?;
            require(map.insert(key, read_value(value)?).is_none(), "is there twice")
        };
        add().map_err(|error| error.within(name))?;
    }
    Ok(map)
}

pub fn array<'a, T, C: FromIterator<T>>(
    value: &'a Json<'a>,
    lengths: RangeInclusive<usize>,
    read_item: impl Fn(&'a Json<'a>) -> Read<T>,
) -> Read<C> {
    let items = value.items().ok_or_else(|| Malformed::because("should be an array"))?;
    require(lengths.contains(&items.len()), "has the wrong number of items")?;
    items.iter().map(read_item).collect()
}

pub const ANY_LENGTH: RangeInclusive<usize> = 0..=usize::MAX;

pub fn members<'a>(value: &'a Json<'a>) -> Read<&'a [Member<'a>]> {
    value.members().ok_or_else(|| Malformed::because("should be an object"))
}
