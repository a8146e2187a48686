//! A second verifier of Roundproof's ledgers, written from the manual's specification alone, so
//! that one bug cannot both pay and approve.
//!
//! [`records`] reads events, [`engine`] decides them, [`entries`] writes down what was decided, and
//! [`proofs`] says who vouches for it. With them, [`evidence`] checks one round. These have no I/O
//! and no threads. The feature `native` adds the audit of whole ledgers, and the command. The
//! feature `web` adds what the page calls.

#![forbid(unsafe_code)]

pub mod encoding;
pub mod engine;
pub mod entries;
pub mod evidence;
pub mod findings;
pub mod fingerprint;
pub mod json;
pub mod proofs;
pub mod records;
pub mod words;

#[cfg(feature = "native")]
pub mod audit;
#[cfg(feature = "native")]
pub mod command;
#[cfg(feature = "native")]
pub mod export;
#[cfg(feature = "native")]
pub mod location;
#[cfg(feature = "web")]
mod web;
