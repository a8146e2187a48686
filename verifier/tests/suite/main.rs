//! One program holds all these tests, since each would take seconds to link.

#![cfg(feature = "native")]
#![allow(clippy::unwrap_used, clippy::panic)]

mod checkpoints;
mod command;
mod evidence;
mod exports;
mod forgeries;
mod locations;
mod records;
mod support;
mod vectors;
