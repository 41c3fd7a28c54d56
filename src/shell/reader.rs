//! The state kept while one command is read: the simulated shell, the plan so far and the limits.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};

use super::lexer::{WordPart, placeholder, placeholder_index};
use super::{Action, Claim, FileSet, MAX_DEPTH, MAX_STEPS, Plan, UNKNOWN};

/// The key in [`ShellState::variables`] of the arguments of the running script or function.
pub const POSITIONAL: &str = "@";

/// A plan names at most this many unknown programs.
const MAX_PROGRAMS: usize = 3;

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone)]
pub struct ShellState {
    /// `None` once it is unknown, as after `cd "$somewhere"`.
    pub cwd: Option<Utf8PathBuf>,
    /// The stack of `pushd` and `popd`.
    pub directory_stack: Vec<Option<Utf8PathBuf>>,
    /// A plain variable is an array of one value. A variable that is not listed is unknown.
    pub variables: HashMap<String, Rc<[String]>>,
}

/// Text that is not known, but whose origin is.
///
/// It passes through pipes and variables as a short word, [`UNKNOWN`] and a placeholder. That is
/// how `sed` in `find src -name '*.rs' | xargs sed -i s/a/b/` learns which files it may edit.
#[derive(Clone)]
pub enum SymbolicText {
    /// The names of some of these files, as `find` or `grep -l` prints them.
    FileList(Vec<FileSet>),
    FileContents(Utf8PathBuf),
}

pub struct Reader {
    pub shell: ShellState,
    /// What each placeholder in a skeleton stands for.
    pub word_parts: Vec<WordPart>,
    /// The skeleton of each shell function's body, by name.
    pub functions: HashMap<String, String>,
    /// Folders that earlier parts of the command create. They are not on disk yet.
    pub created_folders: HashSet<Utf8PathBuf>,
    /// Folders that earlier parts of the command move away. They are still on disk.
    pub moved_folders: Vec<Utf8PathBuf>,
    /// The outermost folders that `mkdir` makes. The command's programs write whatever appears in them.
    pub new_folders: BTreeSet<Utf8PathBuf>,
    /// The text that earlier parts of the command write to files. It is not on disk yet.
    pub written_files: HashMap<Utf8PathBuf, String>,
    /// Kept between skeletons, to be set up only once.
    pub parser: Option<tree_sitter::Parser>,
    /// Claims, with their directories. They enter the plan only if another action follows them.
    pub pending_claims: Vec<(Utf8PathBuf, Claim)>,
    /// `cp` and `sed` may be BSD's, as on a Mac. GNU's may still come first on the `PATH`.
    pub has_bsd_tools: bool,
    /// The command being followed is in a package script, a recipe or a script file.
    pub is_in_project_script: bool,
    /// This reader was made by [`Self::in_recipe`].
    reads_recipe: bool,
    /// The steps that all recipes so far have taken.
    recipe_steps: usize,
    symbolic_texts: Vec<SymbolicText>,
    plan: Plan,
    has_unknown_effect: bool,
    /// The command being followed may outlive the call.
    pub is_in_background: bool,
    /// The first words of the outermost command that is being followed.
    program: Option<String>,
    depth: usize,
    steps: usize,
}

impl Reader {
    pub fn new(cwd: &Utf8Path, home: Option<&Utf8Path>) -> Self {
        let mut variables = HashMap::new();
        if let Some(home) = home {
            variables.insert("HOME".to_owned(), Rc::from([home.to_string()]));
        }
        Self {
            shell: ShellState {
                cwd: Some(cwd.to_owned()),
                directory_stack: Vec::new(),
                variables,
            },
            word_parts: Vec::new(),
            functions: HashMap::new(),
            created_folders: HashSet::new(),
            moved_folders: Vec::new(),
            new_folders: BTreeSet::new(),
            written_files: HashMap::new(),
            parser: None,
            pending_claims: Vec::new(),
            has_bsd_tools: cfg!(target_os = "macos"),
            is_in_project_script: false,
            reads_recipe: false,
            recipe_steps: 0,
            symbolic_texts: Vec::new(),
            plan: Plan::default(),
            has_unknown_effect: false,
            is_in_background: false,
            program: None,
            depth: 0,
            steps: 0,
        }
    }

    pub fn into_plan(mut self) -> Plan {
        if self.has_unknown_effect {
            for folder in std::mem::take(&mut self.new_folders) {
                self.add(Action::BulkEdits(FileSet::new(folder, &[])));
            }
        }
        if self.steps > MAX_STEPS {
            self.plan.actions = vec![Action::UnknownEffect];
        }
        self.plan
    }

    /// Appends `action` to the plan, unless it repeats the last one.
    pub fn add(&mut self, action: Action) {
        for (directory, claim) in self.pending_claims.drain(..) {
            self.plan.actions.push(Action::Claims { directory, claim });
        }
        if self.is_in_background {
            self.plan.background_actions.push(action.clone());
        }
        if self.spend(1) && self.plan.actions.last() != Some(&action) {
            self.plan.actions.push(action);
        }
    }

    /// The next command runs even if the last one failed.
    pub fn forget_claims_that_may_fail(&mut self) {
        self.pending_claims
            .retain(|(_, claim)| !matches!(claim, Claim::OnceFree(_)));
    }

    /// Notes that what `word` names is removed, or written anew from the start.
    pub fn add_discarded(&mut self, word: &str) {
        if let Some(path) = self.resolve_path(word) {
            self.plan.discarded.push(path);
        }
    }

    /// Records, once per plan, that the command may write anything.
    pub fn add_unknown_effect(&mut self) {
        let programs = &mut self.plan.unknown_programs;
        if let Some(program) = &self.program
            && programs.len() < MAX_PROGRAMS
            && !programs.contains(program)
        {
            programs.push(program.clone());
        }
        if !self.has_unknown_effect {
            self.has_unknown_effect = true;
            self.add(Action::UnknownEffect);
        }
    }

    /// Does `work`, and puts any unknown effect down to `program`, unless another program runs this one.
    pub fn as_program(&mut self, program: String, work: impl FnOnce(&mut Self)) {
        let outer = self.program.clone();
        self.program.get_or_insert(program);
        work(self);
        self.program = outer;
    }

    /// From now on the whole command counts as running in the background.
    pub fn move_everything_to_background(&mut self) {
        self.plan.background_actions.clone_from(&self.plan.actions);
        self.is_in_background = true;
    }

    pub fn set_background_job(&mut self, is_running: bool) {
        self.plan.has_background_job = is_running;
    }

    /// Counts `steps` against [`MAX_STEPS`], and says whether the work may go on. A caller that
    /// does not loop can ignore the answer: [`Self::into_plan`] checks the total.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        self.steps <= MAX_STEPS
    }

    /// [`Self::spend`] for copying or scanning `text`.
    pub fn spend_on(&mut self, text: &str) -> bool {
        self.spend(1 + text.len() / 256)
    }

    /// Uses up all steps, which ends the reading.
    pub fn give_up(&mut self) {
        self.steps = usize::MAX;
    }

    /// Does `work` one level deeper, unless a limit is reached. Recursion must pass through here.
    pub fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            self.give_up();
        }
        if !self.spend(1) {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Does `work`, then restores the working directory and the variables.
    pub fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.copy_shell_state();
        let result = work(self);
        self.shell = outer;
        result
    }

    /// Does `work` for a recipe or a script file, of which tama understands too little to refuse
    /// anything. What it writes becomes a possible write, and its Git commands are passed over. It has
    /// a reader of its own, so that one which exceeds a limit spoils nothing else in the plan.
    pub fn in_recipe(&mut self, work: impl FnOnce(&mut Self)) {
        if self.reads_recipe {
            return self.in_subshell(work);
        }
        let mut recipe = Self {
            shell: self.copy_shell_state(),
            has_bsd_tools: self.has_bsd_tools,
            is_in_project_script: true,
            reads_recipe: true,
            depth: self.depth,
            steps: self.recipe_steps,
            ..Self::new(Utf8Path::new("/"), None)
        };
        recipe.symbolic_texts.clone_from(&self.symbolic_texts);
        work(&mut recipe);
        self.recipe_steps = recipe.steps;
        for action in recipe.into_plan().actions {
            match action {
                // A folder that is written into has other files too.
                Action::Writes(path) if path.is_dir() => {}
                Action::Replaces(path) if path.is_dir() => {
                    self.add(Action::BulkEdits(FileSet::new(path, &[])))
                }
                Action::Writes(path) | Action::Replaces(path) => self.add(Action::MayWrite(path)),
                Action::MayWrite(_)
                | Action::SyncsLockFile { .. }
                | Action::BulkEdits(_)
                | Action::Fixes(_)
                | Action::RunsRustfmt(_)
                | Action::UpdatesSnapshots => self.add(action),
                _ => {}
            }
        }
        self.add_unknown_effect();
    }

    /// Does `work` for a branch that may not be taken. Whatever it changes is unknown afterwards.
    pub fn in_branch<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.copy_shell_state();
        let result = work(self);
        if self.shell.cwd != before.cwd {
            self.shell.cwd = None;
        }
        self.shell
            .variables
            .retain(|name, value| before.variables.get(name) == Some(value));
        result
    }

    fn copy_shell_state(&mut self) -> ShellState {
        self.spend((self.shell.variables.len() + self.shell.directory_stack.len()) / 8);
        self.shell.clone()
    }

    pub fn set_variable(&mut self, name: &str, values: &[impl ToString]) {
        let values = values.iter().map(ToString::to_string).collect();
        self.shell.variables.insert(name.to_owned(), values);
    }

    pub fn forget_variable(&mut self, name: &str) {
        self.shell.variables.remove(name);
    }

    /// Makes the word that stands for `text`.
    pub fn symbolic_word(&mut self, text: SymbolicText) -> String {
        let mut word = UNKNOWN.to_owned();
        if let Some(placeholder) = placeholder(self.symbolic_texts.len()) {
            word.push(placeholder);
        }
        self.symbolic_texts.push(text);
        word
    }

    /// What `word` stands for, if [`Self::symbolic_word`] made it.
    pub fn symbolic_text(&self, word: &str) -> Option<&SymbolicText> {
        let placeholder: char = word.trim_end().strip_prefix(UNKNOWN)?.parse().ok()?;
        self.symbolic_texts.get(placeholder_index(placeholder)?)
    }

    /// The files that `word` may name, if it stands for a list of files.
    pub fn file_list(&self, word: &str) -> Option<Vec<FileSet>> {
        match self.symbolic_text(word)? {
            SymbolicText::FileList(files) => Some(files.clone()),
            SymbolicText::FileContents(_) => None,
        }
    }
}
