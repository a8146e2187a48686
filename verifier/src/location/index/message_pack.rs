//! Reads the MessagePack of a frame in place. Whatever is not as expected gives `None`.

use arrayvec::ArrayVec;
use rmp::{Marker, decode};

use super::rows::Value;

/// No table has more columns, and no key more values.
pub const WIDEST: usize = 6;
/// No row holds anything longer than an entry.
const LONGEST_VALUE: u32 = 4 << 20;

pub type Values<'a> = ArrayVec<Value<'a>, WIDEST>;

/// The bytes that are still to be read.
#[derive(Debug, Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// The number of items that follow.
    pub fn array(&mut self) -> Option<usize> {
        decode::read_array_len(&mut self.0).ok()?.try_into().ok()
    }

    pub fn map(&mut self) -> Option<usize> {
        decode::read_map_len(&mut self.0).ok()?.try_into().ok()
    }

    #[inline]
    pub fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.marker()? {
            Marker::Null => decode::read_nil(&mut self.0).ok().map(|()| Value::Nil)?,
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let length = decode::read_str_len(&mut self.0).ok()?;
                Value::Text(self.bytes(length)?)
            }
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => {
                let length = decode::read_bin_len(&mut self.0).ok()?;
                Value::Bytes(self.bytes(length)?)
            }
            _ => Value::Integer(decode::read_int(&mut self.0).ok()?),
        })
    }

    /// An array of values, such as a key.
    pub fn values(&mut self) -> Option<Values<'a>> {
        let count = self.array().filter(|&count| count <= WIDEST)?;
        (0..count).map(|_| self.value()).collect()
    }

    /// Passes over the next thing, however it is nested, and gives a reader of just that.
    pub fn part(&mut self) -> Option<Self> {
        let (start, mut due) = (self.0, 1_usize);
        while let Some(others) = due.checked_sub(1) {
            due = others.checked_add(match self.marker()? {
                Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => self.array()?,
                Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => self.map()?.checked_mul(2)?,
                _ => self.value().map(|_| 0)?,
            })?;
        }
        Some(Self(&start[..start.len() - self.0.len()]))
    }

    fn marker(&self) -> Option<Marker> {
        self.0.first().copied().map(Marker::from_u8)
    }

    fn bytes(&mut self, length: u32) -> Option<&'a [u8]> {
        self.0.split_off(..length as usize).filter(|_| length <= LONGEST_VALUE)
    }
}
