//! Commit standing: a session earns a point for a commit whose files are all formatted, and loses one
//! for a commit with an unformatted file. A lost point is recorded as a *charge*. A session below
//! zero is blocked until the operator withdraws a charge.

mod formatters;
mod missing_rustfmt;
mod operations;
mod pending_scores;
pub mod reformat_commit;
mod register;
mod report;
mod score;
mod score_log;
pub mod score_range;
mod setting;
mod survey;
mod verdicts;

pub use formatters::{FormatCheck, Formatters};
pub use operations::{
    DamagedLog, blocked, damaged, list, list_readable, location, repair, scored, show, withdraw,
};
pub use pending_scores::record_pending_scores;
pub use report::{Charge, ChargeDetails, RULE, Standing, Withdrawal, Withdrawn, WithdrawnDetails};
pub use score::Score;
pub use setting::{OFF, is_off};
pub use survey::{SurveyDepth, survey_head};
pub use verdicts::{FormatVerdict, recheck_unformatted, remembered_verdict};
