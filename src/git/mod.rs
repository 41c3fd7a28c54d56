//! The only module that opens a repository with gix or runs the `git` program.
//!
//! What a hook needs on every call (refs, trees, blobs, attributes, filters) is read through
//! gix, in process. What must behave exactly like the user's Git is done by running that Git.

mod case_renames;
mod changed_files;
mod checkout;
mod clean;
mod command;
mod command_line;
mod commit_command;
mod committing;
mod ctime_walk;
mod grep;
mod head_moves;
mod hook_config;
mod index;
mod linked_worktrees;
mod local_attributes;
mod local_config;
mod move_head;
mod names;

mod objects;
mod operations;
mod rebase;
mod refs;
mod replay;
mod status;
mod stopped;
mod symlinks;
mod system_config;
mod tree_files;
mod upstream;
mod working_file;
mod worktrees;
mod written_tree;

pub use changed_files::{FolderId, WalkedChanges};
pub use checkout::Checkout;
use command::Git;
pub use command::{REPOSITORY_VARIABLES, RUN_BY_TAMA, unless_arguments_rejected};
pub use command_line::GitCommandLine;
pub use commit_command::{Authorship, CommitMessage, CommitOutput, GitCommit};
pub use committing::{CommitOrigin, committing_process};
pub use hook_config::HooksPath;
pub use names::{NameRules, is_same_file};
pub use rebase::{Conflict, Rebase};
pub use replay::MergedTree;
pub use status::{Dirty, DirtyState, Pathspecs, Untracked};
pub use symlinks::{is_behind_symlink, resolve_folders, resolve_links};
pub use system_config::never_ask_for_system_config;
pub use tree_files::{TreeFiles, normalize_in_tree};
pub use working_file::{IN_MEMORY_LIMIT, PathAttributes, WorkingFile};
pub use written_tree::{FormatterTree, WrittenTree, remove_path};

// What installing and `tama doctor` need.
mod config_file;
mod install_checks;
mod installed_git;

pub use installed_git::InstalledGit;
