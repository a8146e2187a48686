//! Auditing a pit, wherever its entries come from, as `docs/reference/specification/verdicts.md` says.

mod arrivals;
mod auditor;
mod conclusion;
mod diagnosis;
mod records;
mod report;
mod rounds;
pub(crate) mod spill;

pub use arrivals::{Arrivals, unsent_forwards};
pub use auditor::{Observer, PitAuditor, Workspace};
pub use conclusion::Request;
pub(crate) use diagnosis::{check_hash, own_salter};
pub use report::{PitReport, Report};
