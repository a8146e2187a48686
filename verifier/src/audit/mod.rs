//! Auditing a pit, wherever its entries come from, as `docs/reference/specification/verdicts.md` says.

mod arrivals;
mod auditor;
mod conclusion;
mod diagnosis;
mod observer;
mod records;
mod report;
mod rounds;
pub(crate) mod spill;

pub use arrivals::{Arrivals, unsent_forwards};
pub use auditor::{PitAuditor, Workspace};
pub use conclusion::Request;
pub(crate) use diagnosis::{check_hash, own_salter};
pub use observer::{Decided, Observer, Opening, RoundNote, Taken};
pub use report::{PitReport, Report};
