//! The values that the rest of tama talks about. Nothing here does any I/O.

mod agent;
mod call;
mod command_words;
mod commit_in_progress;
mod edit_hint;
mod evidence;
mod journal;
mod lease;
mod loss;
mod notice;
mod object;
mod path;
mod process_id;
mod session_id;
mod session_summary;
mod stamp;
mod subagent;
mod unconfirmed;
mod uncopied;

pub use agent::Agent;
pub(crate) use agent::with_every_agent;
pub use call::{CallPhase, Incoming, OpenCall, ReturnedEdit, ShellEffect, ShellWatch};
pub use command_words::CommandWords;
pub use commit_in_progress::{OpenCommit, PlannedCommit, PrivateCommit, UserHooksRun};
pub use edit_hint::EditHint;
pub use evidence::{Evidence, FileScope, WriteEvidence};
pub use journal::{Author, Journal, Step, StepKind, Version};
pub use lease::{FileRequest, Handover, Lease};
pub use loss::{
    BranchWatch, DroppedCommit, FileFate, HeadMove, HeadPosition, LinkedWorktree, Loss, LostFile,
    TakenFile,
};
pub use notice::{Notice, NoticeKind};
pub use object::{Change, Commit, Entry, Mode, Oid};
pub use path::{RepoPath, WorktreeId};
pub use process_id::ProcessId;
pub use session_id::SessionId;
pub use session_summary::{SessionLabel, SessionSummary, Task, TurnState};
pub use stamp::FileStamp;
pub use subagent::{Subagent, Worker};
pub use unconfirmed::{Unconfirmed, UnconfirmedStage};
pub use uncopied::{Uncopied, UncopiedCause};
