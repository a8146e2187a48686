//! Public keys in the form `NAME+ID+KEY`. No message here quotes a key, which might be private.

use std::fmt;

use ed25519_dalek::{Signature, Verifier, VerifyingKey};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{from_base64, to_base64};
use crate::records::values::is_white_space;

const NOTE: u8 = 0x01;
const COSIGNATURE: u8 = 0x04;
const MISSHAPEN: &str = "it does not have the form NAME+ID+KEY of a verifier key";

pub(super) type KeyId = [u8; 4];

pub(super) fn is_key_name(name: &str) -> bool {
    !name.is_empty() && !name.chars().any(|it| it == '+' || it < ' ' || is_white_space(it))
}

fn key_id(name: &str, kind: u8, public: &[u8]) -> KeyId {
    let named = Sha256::new().chain_update(name).chain_update([b'\n', kind]);
    let hash = named.chain_update(public).finalize();
    std::array::from_fn(|byte| hash[byte])
}

fn is_signature(public: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let (key, signature) = (VerifyingKey::try_from(public), Signature::from_slice(signature));
    key.and_then(|key| key.verify(message, &signature?)).is_ok()
}

/// A key of any type. Only one of Ed25519 has been checked.
#[derive(Debug, Clone)]
pub struct WitnessKey {
    pub name: String,
    pub(super) id: KeyId,
    kind: u8,
    pub(super) public: Vec<u8>,
}

impl WitnessKey {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let key = Self::parse_any(text)?;
        if key.kind == NOTE {
            Err("it is a log's type of key, and not a witness's")
        } else {
            Ok(key)
        }
    }

    fn parse_any(text: &str) -> Result<Self, &'static str> {
        if text.starts_with("PRIVATE+KEY+") || text.starts_with("PRIVATE+LOCKED+") {
            return Err("it is a private key. Give the verifier key that was printed with it");
        }
        let key = Self::split(text).ok_or(MISSHAPEN)?;
        match key.kind {
            NOTE | COSIGNATURE if key.public.len() != 32 => Err(MISSHAPEN),
            NOTE | COSIGNATURE if key.id != key_id(&key.name, key.kind, &key.public) => {
                Err("its id does not fit its name and key. Copy it again")
            }
            _ => Ok(key),
        }
    }

    fn split(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('+').filter(|(name, _)| is_key_name(name))?;
        let (hex, key) = rest.split_once('+')?;
        let id = const_hex::decode_to_array(hex).ok().filter(|id| const_hex::encode(id) == hex)?;
        let key = from_base64(key)?;
        let (&kind, public) = key.split_first()?;
        Some(Self { name: name.to_owned(), id, kind, public: public.to_vec() })
    }

    pub(super) fn can_cosign(&self) -> bool {
        self.kind == COSIGNATURE
    }

    /// The time of a sound cosignature, which follows the key's id in a signature line.
    pub(super) fn cosigned(&self, text: &str, cosignature: &[u8]) -> Option<u64> {
        let (time, signature) = cosignature.split_first_chunk()?;
        let seconds = u64::from_be_bytes(*time);
        let message = format!("cosignature/v1\ntime {seconds}\n{text}");
        is_signature(&self.public, message.as_bytes(), signature).then_some(seconds)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VerifierKey {
    pub name: String,
    pub public: [u8; 32],
}

impl VerifierKey {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let WitnessKey { name, kind, public, .. } = WitnessKey::parse_any(text)?;
        let public = public.try_into().ok().filter(|_| kind == NOTE);
        Ok(Self { name, public: public.ok_or("it is not of the type that signs checkpoints")? })
    }

    /// The keys of a file, with white space between them.
    pub fn parse_many(text: &str) -> Result<Vec<Self>, &'static str> {
        let words = text.split(is_white_space).filter(|word| !word.is_empty());
        let keys = words.map(Self::parse).collect::<Result<Vec<_>, _>>()?;
        if keys.is_empty() { Err("it is empty") } else { Ok(keys) }
    }

    /// Its id if it had this name.
    pub(super) fn id_as(&self, name: &str) -> KeyId {
        key_id(name, NOTE, &self.public)
    }

    /// As checkpoints and manifests are checked.
    pub fn signed(&self, message: &[u8], signature: &[u8]) -> bool {
        is_signature(&self.public, message, signature)
    }

    /// As events are checked, where neither the key nor R may be of small order.
    pub fn strictly_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let (key, signature) =
            (VerifyingKey::from_bytes(&self.public), Signature::from_slice(signature));
        key.and_then(|key| key.verify_strict(message, &signature?)).is_ok()
    }

    /// Whether it is the canonical encoding of a point that is not of small order.
    pub fn is_strong(&self) -> bool {
        VerifyingKey::from_bytes(&self.public)
            .is_ok_and(|key| !key.is_weak() && key.to_edwards().compress().0 == self.public)
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let id = const_hex::encode(self.id_as(&self.name));
        let key = to_base64(&[&[NOTE], &self.public[..]].concat());
        write!(formatter, "{}+{id}+{key}", self.name)
    }
}
