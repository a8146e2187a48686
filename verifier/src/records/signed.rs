//! What version 2 adds to an event.

use super::fields::{self, Fields};
use super::values::{self, LARGEST_EXACT};
use super::{EventType, Malformed, Read, Signed, require};
use crate::json::Json;
use crate::proofs::{VerifierKey, from_base64};

pub fn read<'a>(json: &Json, kind: EventType, fields: &mut Fields<'a>) -> Read<Signed<'a>> {
    require(!json.any(&is_inexact), "a signed event's numbers are integers of at most 53 bits")?;
    let origin = fields.required("origin", values::name)?;
    let under =
        kind.has_approval().then(|| fields.required("under", values::number)).transpose()?;
    let message = message(json);
    let signer = |value| fields::object(value, |fields| signer(fields, &message));
    let signers = fields.required("signatures", |value| fields::array(value, 1..=8, signer))?;
    Ok(Signed { origin, under, signers })
}

pub fn key(value: &Json) -> Read<VerifierKey> {
    let key = VerifierKey::parse(values::string(value)?).map_err(Malformed::because)?;
    require(values::is_name(&key.name), "the key's name is not allowed")?;
    require(key.is_strong(), "the key is not a canonical point of large order")?;
    Ok(key)
}

fn is_inexact(value: &Json) -> bool {
    let Json::Number(text) = *value else { return false };
    text == "-0" || values::integer(value, -LARGEST_EXACT..=LARGEST_EXACT).is_err()
}

fn message(json: &Json) -> Vec<u8> {
    let members = json.members().into_iter().flatten();
    let mut unsigned =
        Json::Object(members.filter(|(name, _)| name != "signatures").cloned().collect());
    unsigned.sort();
    let mut message = b"roundproof-event-v2\n".to_vec();
    unsigned.write(&mut message);
    message
}

fn signer(fields: &mut Fields, message: &[u8]) -> Read<VerifierKey> {
    let key = fields.required("key", key)?;
    let signature = from_base64(fields.required("sig", values::string)?);
    let is_sound = signature.is_some_and(|signature| key.strictly_signed(message, &signature));
    require(is_sound, "sig: is not this key's signature of the event").map(|()| key)
}
