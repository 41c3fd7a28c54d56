//! Git's commands, as far as they touch the working files, the index or HEAD.

mod nested;
mod subcommands;

use super::ProgramCall;
use crate::git::GitCommandLine;
use crate::shell::options::{Options, is_one_of};
use crate::shell::reader::Reader;
use crate::shell::{Action, GitOp, is_known};

/// Subcommands that change neither a working file nor what HEAD holds.
const HARMLESS: &str = "status diff log show blame annotate grep ls-files ls-tree ls-remote \
    rev-parse rev-list cat-file describe shortlog reflog show-ref show-branch for-each-ref \
    name-rev merge-base merge-tree diff-tree diff-index diff-files range-diff cherry whatchanged \
    check-ignore check-attr check-ref-format count-objects fsck verify-commit verify-tag var \
    version help hash-object branch tag remote config fetch notes gc prune repack";

/// With one of these set, Git does not use the repository or index of its working directory.
const REPOSITORY_OVERRIDES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

impl Reader {
    pub(super) fn try_git(&mut self, call: ProgramCall) -> bool {
        // `gh` has other effects too, so it is not fully handled here.
        if call.is("gh pr checkout") {
            self.add_git_operation(GitOp::Switch { target: None });
        }
        if call.program != "git" {
            return false;
        }
        if let Some(command) = GitCommandLine::parse(call.arguments) {
            self.in_subshell(|reader| reader.git(&command, call.input));
        }
        true
    }

    fn git(&mut self, command: &GitCommandLine, input: &str) {
        let value_options = subcommands::value_options(command.subcommand);
        let options = Options::parse(command.arguments, value_options);
        for folder in &command.directories {
            self.change_directory(folder);
        }
        for file in options.values("--output") {
            self.add_on_file(file, Action::Writes);
        }
        if options.has("-h --help") || is_one_of(command.subcommand, HARMLESS) {
            return;
        }
        if command.overrides_repository || self.environment_overrides_repository() {
            self.add_unknown_effect();
            return;
        }
        match command.subcommand {
            "mv" | "rm" if options.has("-n --dry-run") => {}
            "mv" => self.copy_or_move("mv", command.arguments),
            "rm" if !options.has("--cached") => self.git_rm(&options.operands),
            "apply" => self.git_apply(command.arguments, input),
            "push" => {
                if let Some(push) = subcommands::push(&options) {
                    self.add_git_operation(push);
                }
                // It runs the user's pre-push hook.
                self.add_unknown_effect();
            }
            _ => self.add_git_operations(command, &options),
        }
    }

    fn environment_overrides_repository(&self) -> bool {
        REPOSITORY_OVERRIDES
            .iter()
            .any(|name| self.shell.variables.contains_key(*name))
    }

    fn git_rm(&mut self, pathspecs: &[&str]) {
        for pathspec in pathspecs {
            if pathspec.contains(['*', '?']) {
                let files = self.file_sets(&[pathspec], &[]);
                self.add_on_file_sets(files, Action::BulkEdits);
            } else {
                self.add_discarded(pathspec);
                self.add_on_file(pathspec, Action::Replaces);
            }
        }
    }

    fn add_git_operations(&mut self, command: &GitCommandLine, options: &Options) {
        let operations = subcommands::operations(command, options, |word| self.exists(word));
        if operations.is_none() {
            self.add_unknown_effect();
        }
        let operations = operations.unwrap_or_default();
        let nested = nested::discards(command, options, &operations, || self.exists(".gitmodules"));
        let operands_are_known = options.operands.iter().all(|word| is_known(word))
            && !options.has("--pathspec-from-file");
        for operation in operations {
            if operands_are_known {
                self.add_git_operation(operation);
            } else {
                self.add_with_unknown_operands(operation);
            }
        }
        for operation in nested {
            self.add_git_operation(operation);
        }
    }

    /// Keeps as much of `operation` as holds whatever its operands turn out to be.
    fn add_with_unknown_operands(&mut self, mut operation: GitOp) {
        match &mut operation {
            GitOp::Commit { pathspecs, .. } => pathspecs.retain(|word| is_known(word)),
            GitOp::Integrate { revisions, .. } => revisions.retain(|word| is_known(word)),
            GitOp::Switch { target } => *target = None,
            GitOp::Discard { pathspecs } if pathspecs.is_empty() => {}
            // As in `git checkout -- $(git diff --name-only)`.
            GitOp::Discard { pathspecs: words } | GitOp::Checkout { words } => {
                let lists = words.iter().filter_map(|word| self.file_list(word));
                self.add_on_file_sets(lists.flatten().collect(), Action::BulkEdits);
                return;
            }
            _ => {
                self.add_unknown_effect();
                return;
            }
        }
        self.add_git_operation(operation);
    }

    fn add_git_operation(&mut self, op: GitOp) {
        match self.shell.cwd.clone() {
            Some(directory) => self.add(Action::Git { directory, op }),
            None => self.add_unknown_effect(),
        }
    }
}
