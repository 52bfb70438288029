//! Results in files: where they came from, sweeps that go on after a stop, and shards.
//!
//! ```
//! use lagflow::Study;
//! use lagflow::store::{Origin, Provenance, Saving, Settings};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("low.parquet");
//! let study = Study::load("queue")?.vary("tau=1,3")?.measure("low=min(y)")?;
//! let plan = study.plan()?;
//! let options = serde_json::json!({"vary": ["tau=1,3"], "measure": ["low=min(y)"], "seed": 1});
//! let origin = Origin::new("sweep", &options, &study, &plan)?;
//! Saving::open(&plan, origin, &path, Settings::default())?.run(None, |_| Ok(()))?;
//! assert_eq!(Provenance::read(&path)?.origin.model, study.text());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod checksum;
mod failures;
mod finished;
mod lock;
mod merge;
mod origin;
mod provenance;
mod reading;
mod saving;
mod shard;
mod versioned;
mod writing;

pub(crate) use checkpoint::points_saved;
pub use failures::{FailedPoint, Failures};
pub(crate) use lock::Lock;
pub use merge::Shards;
pub use origin::{DataFile, Origin};
pub use provenance::Provenance;
pub use saving::{Saving, Settings};
pub use shard::Shard;
pub(crate) use shard::{Form, listed};
pub(crate) use versioned::{Versioned, parse};
pub(crate) use writing::ResultFile;
